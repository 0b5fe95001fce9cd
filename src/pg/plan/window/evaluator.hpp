#pragma once

#include <deque>

#include "pg/plan/node_call.hpp"
#include "pg/plan/window/sorted_input.hpp"

namespace shoal::pg {

// Computes one function of ShoalWindow for the rows of the current batch, as they are asked for.
//
// Small partitions are solved many at a time, ahead of their rows. Any that fails there is solved again on
// its own when its first row is reached. So errors and notices come just as they do under WindowAgg.
class Evaluator final : public NodeCall, private BlockSource {
public:
    Evaluator(CustomScanState* node, int number, const WindowSite& site, SortedInput& input);

    Cost forecast(const Outlook& outlook);

    // Call this with solved_end(), once that row is reached.
    void advance_to(std::size_t row);

    // Forgets all results, for a new batch.
    void reset();

private:
    Block load(std::size_t first, std::size_t end) override;
    // Solves what it can of the partitions from `first` on, and puts their results in ahead_.
    void solve_ahead(Call& call, std::size_t first);
    bool solves_together(std::size_t first);
    // `largest` bounds the partitions of a function that takes one at a time.
    std::size_t group_end(std::size_t first, std::size_t largest);
    void solve_side_by_side(Call& call, const Block& block, std::size_t first, std::size_t end);
    void solve_together(Call& call, const Block& block, std::size_t first, std::size_t end);
    void solve_alone(Call& call, std::size_t row);

    SortedInput& input_;
    std::deque<WindowResult> ahead_;  // A result without rows stands for a partition that failed.
    std::size_t attempted_end_ = 0;   // The partitions before this one have had their attempt.
    std::size_t group_limit_ = 1;
};

}  // namespace shoal::pg
