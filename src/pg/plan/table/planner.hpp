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

}  // namespace shoal::pg
