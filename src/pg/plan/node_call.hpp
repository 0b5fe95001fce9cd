#pragma once

#include "pg/plan/node_state.hpp"
#include "pg/plan/paths.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {

// A call that ShoalWindow or ShoalBatch computes. Each argument is a column of the node's child, or an
// expression that is the same in every row.
class NodeCall {
public:
    // `number` is the call's place in the node's ArgumentSources.
    NodeCall(CustomScanState* node, int number, const WindowSite& site, MakeWindowFunction make);

    const WindowSite& site() const { return site_; }
    // As under WindowAgg, a function checks the types of its arguments only once there is a row.
    WindowFunction& function();

    // Each argument has its column here, or not_from_child.
    std::span<const int> columns() const { return columns_; }
    // Returns the other arguments. They are evaluated once, and again after forget_constants().
    const Block::Arguments& constants();
    void forget_constants();

    // These are the values of the rows that were solved last, which end at solved_end().
    ColumnReader& values() { return results_; }
    std::size_t solved_end() const { return solved_end_; }

protected:
    // Takes the result of the rows from `first` on.
    void open(WindowResult result, std::size_t first);

private:
    WindowSite site_;
    MakeWindowFunction make_;
    std::unique_ptr<WindowFunction> function_;
    std::vector<int> columns_;
    List* expressions_;
    ExprContext* context_;  // Its per-tuple memory holds the constants.
    std::array<NullableDatum, Block::max_arguments> values_{};
    std::optional<Block::Arguments> constants_;
    ColumnReader results_;
    std::size_t solved_end_ = 0;
};

}  // namespace shoal::pg
