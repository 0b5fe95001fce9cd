#include "pg/plan/window/node_arguments.hpp"

#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

std::vector<std::size_t> columns_of(const std::vector<NodeArguments::Source>& sources) {
    std::vector<std::size_t> columns;
    for (const auto& source : sources) {
        if (source.constant == nullptr) columns.push_back(source.column);
    }
    return columns;
}

std::vector<TypeLayout> layouts_of(const SortedInput& input, const std::vector<std::size_t>& columns) {
    std::vector<TypeLayout> layouts(columns.size());
    std::ranges::transform(columns, layouts.begin(),
                           [&](std::size_t column) { return input.layout(column); });
    return layouts;
}

}  // namespace

NodeArguments::NodeArguments(SortedInput& input, std::vector<Source> sources, ExprContext* context)
    : input_(input),
      sources_(std::move(sources)),
      columns_(columns_of(sources_)),
      buffer_(layouts_of(input, columns_)),
      context_(context) {
    input.add_reader(*this, columns_, sources_[0].constant == nullptr);
}

Block NodeArguments::evaluate_constants() {
    const ContextSwitch until_rescan(context_->ecxt_per_tuple_memory);
    Block block;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
        ExprState* constant = sources_[i].constant;
        if (constant == nullptr) continue;
        NullableDatum& value = constant_values_.at(i);
        const Oid type = server([&] {
            value.value = ExecEvalExpr(constant, context_, &value.isnull);
            return exprType(node_cast(constant->expr));
        });
        block.arguments.at(i) = Values::constant(value, TypeLayout::of(type));
    }
    return block;
}

Block NodeArguments::load(const Call& /*call*/, std::size_t first, std::size_t end) {
    if (!constants_) constants_ = evaluate_constants();
    const Block columns = input_.block_at(columns_, first, end, buffer_);
    Block block{columns.first, columns.size, constants_->arguments};
    for (std::size_t i = 0, column = 0; i < sources_.size(); ++i) {
        if (sources_[i].constant == nullptr) block.arguments.at(i) = columns.arguments[column++];
    }
    return block;
}

}  // namespace shoal::pg
