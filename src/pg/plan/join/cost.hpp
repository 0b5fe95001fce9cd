// What ShoalJoin costs, and when one of the server's joins is better. Both call the server without a guard.
#pragma once

#include <array>

#include "pg/plan/join/planner.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace shoal::pg {

// A join that is being planned.
struct JoinInputs {
    PlannerInfo* root;
    RelOptInfo* joined;
    RelOptInfo* streamed;
    RelOptInfo* indexed;
    JoinType type;
    SpecialJoinInfo* description;
    List* conditions;
    FuncExpr* call = nullptr;           // This is the spatial predicate among the conditions.
    std::array<Expr*, 2> geometries{};  // These are its arguments, by JoinSide.
};

// Sets the rows and the costs of a path. The children are in the order of JoinSide.
void cost_join(Path& path, const JoinInputs& inputs, std::array<const Path*, 2> children,
               List* other_conditions, const JoinSpec& spec);

// PostGIS declares its predicates to be some ten times as costly as they are, so the planner would prefer
// ShoalJoin to nearly anything. This compares the path with an index nested loop and a hash join at true
// costs.
bool is_server_join_cheaper(const JoinInputs& inputs, const Path& path);

}  // namespace shoal::pg
