// Plans ShoalWindow, which takes the place of a WindowAgg and its Sort. See README.md.
#pragma once

#include <cstdint>

#include "pg/plan/paths.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// The plan's custom_scan_tlist holds the columns that pass through and the window functions. Its
// custom_private is a list with the following members.
enum WindowPlanField : std::uint8_t {
    // These are the positions of the ArgumentSources.
    argument_positions,
    // Each entry of custom_scan_tlist has its position here, or not_from_child for a function.
    scan_positions,
    // Each key has a SortGroupClause, with a position in place of its tleSortGroupRef.
    sort_keys,
    // An Integer with the number of leading keys that make partitions.
    partition_key_count,
    // This Integer holds the window's FRAMEOPTION_ bits.
    frame_options,
    // For each function, the bits of those fields of its record that the statement may read.
    field_sets,
};

extern const CustomScanMethods window_scan_methods;

// The planner calls this directly, so it raises the server's errors and throws nothing.
void replace_window_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

// Returns a bit for each field of a call's record that the statement may read. The call is in this query
// level's select list. Ask only once all paths are made, when each level knows its subqueries. This calls the
// server without a guard.
std::uint32_t used_fields(const PlannerInfo* root, const Expr* call);

}  // namespace shoal::pg
