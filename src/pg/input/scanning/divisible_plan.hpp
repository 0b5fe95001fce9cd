// Recognises serial plans that several processes can run together, each on some of the pages of the tables
// that drive the plan. The rest of the plan, such as the inner side of a join, is repeated in each process.
//
// The decision is made on the finished plan and never on the catalog. Views, row security and other
// extensions all change what a SELECT reads: under Citus or TimescaleDB, a table's own heap is empty. Nor can
// it be left to the planner, which considers no workers under an INSERT, an UPDATE or a cursor.
//
// Everything here calls the server without a guard.
#pragma once

#include "core/function_ref.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

struct Division {
    List* scans;      // These nodes drive the plan. There are none if it cannot be divided.
    List* preparing;  // These nodes have InitPlans.
};

Division divide(const PlannedStmt* statement, Plan* plan);

// A serial plan puts a table of one row, such as that of a model, on the outside of a nested loop. The inner
// side then drives the loop, provided that the estimate is right.
inline bool is_driven_by_inner(const NestLoop* loop) {
    const Plan& plan = loop->join.plan;
    return loop->join.jointype == JOIN_INNER && loop->nestParams == NIL && plan.lefttree->plan_rows <= 1 &&
           plan.righttree->plan_rows > 1;
}

// Returns true if divide() is likely to accept the path's plan.
bool looks_divisible(Path* path);

// If the path has a Gather, returns one of the relation's that has none and looks divisible, if there is such
// a path. A Gather would use fewer workers, hand over a row at a time, and mix the rows up.
Path* without_gather(const RelOptInfo* relation, Path* path);

// Calls visit(state) for a node and all below it.
void for_each_state(PlanState* top, FunctionRef<void(PlanState*)> visit);

}  // namespace shoal::pg
