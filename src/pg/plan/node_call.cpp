#include "pg/plan/node_call.hpp"

namespace shoal::pg {

NodeCall::NodeCall(CustomScanState* node, int number, const WindowSite& site, MakeWindowFunction make)
    : site_(site),
      make_(make),
      context_(server([&] { return CreateExprContext(node->ss.ps.state); })),
      results_(ResultType::of(site)) {
    const CustomScan* plan = castNode(CustomScan, node->ss.ps.plan);
    const auto positions = integers(list_at(list_at(plan->custom_private, 0), number));
    columns_.assign(positions.begin(), positions.end());
    expressions_ =
        server([&] { return ExecInitExprList(list_at(plan->custom_exprs, number), &node->ss.ps); });
}

WindowFunction& NodeCall::function() {
    if (!function_) {
        const ContextSwitch for_the_query(site_.context());
        function_ = make_(site_);
    }
    return *function_;
}

const Block::Arguments& NodeCall::constants() {
    if (constants_) return *constants_;
    const ContextSwitch until_rescan(context_->ecxt_per_tuple_memory);
    Block::Arguments arguments;
    for (int i = 0; i < list_length(expressions_); ++i) {
        auto* expression = static_cast<ExprState*>(list_nth(expressions_, i));
        if (expression == nullptr) continue;
        NullableDatum& value = values_.at(i);
        server([&] { value.value = ExecEvalExpr(expression, context_, &value.isnull); });
        arguments.at(i) = Values::constant(value, TypeLayout::of(site_.argument_type(i)));
    }
    return constants_.emplace(arguments);
}

void NodeCall::forget_constants() {
    constants_.reset();
    ResetExprContext(context_);
}

void NodeCall::open(WindowResult result, std::size_t first) {
    results_.open(std::move(result.values), first, result.rows);
    solved_end_ = first + result.rows;
}

}  // namespace shoal::pg
