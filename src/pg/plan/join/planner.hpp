// Plans ShoalJoin, which README.md in this folder draws.
#pragma once

#include <cstdint>

#include "engines/join/join.hpp"
#include "pg/server/postgres.hpp"

extern "C" {
#include "nodes/extensible.h"
#include "nodes/pathnodes.h"
}

namespace shoal::pg {

// These are also the positions of the plan's children.
enum JoinSide : std::uint8_t { streamed_side, indexed_side, neither_side };

// Each child's target list begins with the geometry, and then has the distance if that comes from its side.
enum JoinColumn : std::uint8_t { geometry_column, distance_column };

struct JoinSpec {
    JoinType type;              // The streamed side is the left one.
    join::Predicate predicate;  // It reads "indexed, predicate, streamed".
    bool is_geography;
    JoinSide first_argument;
    JoinSide distance;
    int processes = 1;  // This many share the streamed side.
    // Says for each JoinSide whether the node may have it read at once, by workers of its own.
    std::array<bool, 2> uses_workers{};

    // These two call the server without a guard.
    List* to_list() const;
    static JoinSpec from_list(const List* list);
};

// The plan's custom_scan_tlist holds the columns of both sides. Its custom_exprs is the predicate's call and
// then the other conditions that decide what matches. Its custom_private is a list with the following
// members.
enum JoinPlanField : std::uint8_t {
    join_spec,
    // Each entry of custom_scan_tlist has a JoinSide here. It is neither_side if only EXPLAIN needs the
    // column.
    column_sides,
    // Each has its position in that child's target list here, counted from 0.
    column_positions,
};

extern const CustomScanMethods join_scan_methods;

// The planner calls this directly, so it raises the server's errors and throws nothing.
void add_join_paths(PlannerInfo* root, RelOptInfo* joined, RelOptInfo* outer, RelOptInfo* inner,
                    JoinType type, const JoinPathExtraData* extra);

}  // namespace shoal::pg
