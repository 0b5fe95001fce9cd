// Plans ShoalShare, which lets parallel workers return the rows of ShoalWindow or ShoalTable. See README.md.
//
// The planner calls these directly, so they raise the server's errors and throw nothing.
#pragma once

#include "pg/plan/paths.hpp"

namespace shoal::pg {

// The plan's custom_scan_tlist holds its child's columns.
extern const CustomScanMethods share_scan_methods;

// Each of these adds a partial path over the relation's cheapest path, if that is safe. That path must be one
// of ours.
void add_shared_window_path(PlannerInfo* root, const RelOptInfo* input, RelOptInfo* output);
void add_shared_table_path(PlannerInfo* root, RelOptInfo* relation);

}  // namespace shoal::pg
