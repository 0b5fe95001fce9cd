#pragma once

#include <deque>
#include <memory>

#include "pg/plan/window/node_arguments.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {

// Computes one function of ShoalWindow for the rows of the current batch, as they are asked for.
//
// Small partitions are solved many at a time, ahead of their rows. Any that fails there is solved again on
// its own when its first row is reached. So errors and notices come just as they do under WindowAgg.
class Evaluator {
public:
    Evaluator(const WindowSite& site, SortedInput& input, std::unique_ptr<NodeArguments> arguments);

    const WindowSite& site() const { return site_; }
    Cost forecast(const Outlook& outlook);

    // Returns the end of the rows that result() has. Once that is reached, call advance_to() with it.
    std::size_t solved_end() const { return first_ + result_.rows; }
    void advance_to(std::size_t row);
    const WindowResult& result() const { return result_; }

    // Forgets all results, for a new batch.
    void reset();
    void forget_constants() { arguments_->forget_constants(); }

private:
    WindowFunction& function();
    // Solves what it can of the partitions from `first` on, and puts their results in ahead_.
    void solve_ahead(Call& call, std::size_t first);
    bool solves_together(std::size_t first);
    // `largest` bounds the partitions of a function that takes one at a time.
    std::size_t group_end(std::size_t first, std::size_t largest) const;
    void solve_side_by_side(Call& call, const Block& block, std::size_t first, std::size_t end);
    void solve_together(Call& call, const Block& block, std::size_t first, std::size_t end);
    void solve_alone(Call& call, std::size_t row);

    WindowSite site_;
    SortedInput& input_;
    std::unique_ptr<NodeArguments> arguments_;
    MakeWindowFunction make_;
    std::unique_ptr<WindowFunction> function_;

    std::size_t first_ = 0;
    WindowResult result_;
    std::deque<WindowResult> ahead_;  // A result without rows stands for a partition that failed.
    std::size_t attempted_end_ = 0;   // The partitions before this one have had their attempt.
    std::size_t group_limit_ = 1;
};

}  // namespace shoal::pg
