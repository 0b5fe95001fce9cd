// Plans ShoalWindow, which takes the place of a WindowAgg and its Sort for pg_shoal's window functions.
//
//   WindowAgg  gpu_dbscan(f(geom), 20, 10)          ShoalWindow  gpu_dbscan(f(geom), 20, 10)
//     Sort  region, id                       ==>      any plan  f(geom), region, id, what passes through
//       any plan  geom, region, id, ...
//
// If the window has other functions too, its WindowAgg stays, and reads the sorted rows from ShoalWindow.
#pragma once

#include <cstdint>

#include "pg/server/postgres.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace shoal::pg {

// The plan's custom_scan_tlist holds the columns that pass through and the window functions, and custom_exprs
// the arguments that are the same in every row. Its custom_private is a list with the following members. A
// position counts the entries of the child's target list from 0.
enum WindowPlanField : std::uint8_t {
    // Each entry of custom_scan_tlist has its position here, or not_from_child for a function.
    scan_positions,
    // For each function, a list of its arguments' positions, with not_from_child for the next of
    // custom_exprs.
    argument_positions,
    // Each key has a SortGroupClause, with a position in place of its tleSortGroupRef.
    sort_keys,
    // An Integer with the number of leading keys that make partitions.
    partition_key_count,
    // This Integer holds the window's FRAMEOPTION_ bits.
    frame_options,
    // For each function, the bits of those fields of its record that the statement may read.
    field_sets,
};

inline constexpr int not_from_child = -1;

extern const CustomScanMethods window_scan_methods;

// The planner calls this directly, so it raises the server's errors and throws nothing.
void replace_window_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

}  // namespace shoal::pg
