#pragma once

#include <optional>
#include <vector>

#include "pg/plan/window/sorted_input.hpp"

namespace shoal::pg {

// The arguments of one function in ShoalWindow. Each is a column of the node's input, or an expression that
// is the same in every row.
class NodeArguments final : public BlockSource {
public:
    struct Source {
        std::size_t column;
        ExprState* constant;  // It is null for a column.
    };

    NodeArguments(SortedInput& input, std::vector<Source> sources, ExprContext* context);

    // Returns the mean size of the first argument.
    double bytes_per_value(const Outlook& outlook) const {
        return sources_[0].constant == nullptr ? outlook.bytes_per_value[sources_[0].column] : 0;
    }

    // A rescan may change the constants. Their values are in the context's per-tuple memory.
    void forget_constants() { constants_.reset(); }

private:
    Block load(const Call& call, std::size_t first, std::size_t end) override;
    Block evaluate_constants();
    void free_values() override { buffer_.clear(); }

    SortedInput& input_;
    std::vector<Source> sources_;
    std::vector<std::size_t> columns_;
    BlockBuffer buffer_;
    ExprContext* context_;
    std::array<NullableDatum, Block::max_arguments> constant_values_{};
    std::optional<Block> constants_;  // It is empty until they are evaluated.
};

}  // namespace shoal::pg
