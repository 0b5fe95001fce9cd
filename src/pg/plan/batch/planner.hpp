// Plans ShoalBatch, which computes plain calls such as hmm_viterbi(obs, model) for many rows at once. See
// README.md.
#pragma once

#include "pg/plan/paths.hpp"

namespace shoal::pg {

// The plan's custom_scan_tlist holds the first columns of its child and then the calls or aggregates. Its
// custom_private holds the positions of the ArgumentSources, and an Integer with the rows after which a LIMIT
// ends the statement, or 0.
extern const CustomScanMethods batch_scan_methods;

// This calls the server without a guard.
Oid transition_function_of(const Aggref* aggregate);

// Puts the node into the final paths of a query level. The planner calls this directly, so it raises the
// server's errors and throws nothing.
void batch_calls(PlannerInfo* root, RelOptInfo* final);

}  // namespace shoal::pg
