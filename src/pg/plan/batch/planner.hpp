// Plans ShoalBatch, which computes plain calls such as hmm_viterbi(obs, model) for many rows at once. See
// README.md.
#pragma once

#include <cstdint>

#include "pg/plan/paths.hpp"

namespace shoal::pg {

// The plan's custom_scan_tlist holds the first columns of its child and then the calls, and custom_exprs the
// arguments that are the same in every row. Its custom_private is a list with the following members.
enum class BatchPlanField : std::uint8_t {
    // For each call, a list of its arguments' positions, with not_from_child for the next of custom_exprs.
    argument_positions,
    // An Integer with the rows after which a LIMIT ends the statement, or 0.
    row_limit,
};

extern const CustomScanMethods batch_scan_methods;

// Puts the node into the final paths of a query level. The planner calls this directly, so it raises the
// server's errors and throws nothing.
void batch_calls(PlannerInfo* root, RelOptInfo* final);

}  // namespace shoal::pg
