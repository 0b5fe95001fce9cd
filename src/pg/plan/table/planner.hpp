// Plans ShoalTable, which takes the place of a FunctionScan of one of our table functions. See README.md.
#pragma once

#include "pg/server/postgres.hpp"

extern "C" {
#include "nodes/supportnodes.h"
}

namespace shoal::pg {

// The plan's custom_scan_tlist holds the columns that are used, custom_exprs the arguments, and
// custom_private the call.
extern const CustomScanMethods table_scan_methods;

// The planner calls this directly, so it raises the server's errors and throws nothing.
void replace_function_paths(PlannerInfo* root, RelOptInfo* relation, const RangeTblEntry* entry);

// Returns false if the tables are not known yet. Otherwise they are now locked, so that the statement takes
// its snapshot after any wait for them, as a SELECT does.
bool estimate_result_rows(SupportRequestRows* request);

// The planner cannot see that a function reads the tables that its arguments of type regclass name. This
// throws if such an argument seems to name a WITH query. It marks the statement if reading a table may be
// unsafe in parallel mode, as it is for a view that calls an ordinary PL/pgSQL function. Either parameter may
// be null.
void inspect_table_arguments(PlannerInfo* root, Node* call);

// Keeps a marked statement out of parallel mode, so that each Gather runs without workers. The planner may
// have made those before it met the call.
void withdraw_unsafe_parallelism(PlannedStmt* statement);

}  // namespace shoal::pg
