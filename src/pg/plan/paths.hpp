// What the nodes' planners share. All of it calls the server without a guard.
#pragma once

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// A position counts the entries of a child's target list from 0.
inline constexpr int not_from_child = -1;

// Returns the position of an expression in a target, to which it is added if need be. It keeps the sort label
// that it has in `source`.
int position_in(PathTarget* target, Expr* expression, const PathTarget* source);

bool is_same_in_every_row(Expr* expression);

// Where the arguments of a node's calls come from. Each list has a member for each call, which in turn has
// one for each argument.
struct ArgumentSources {
    // Adds a call. Its arguments are added to the child's target, unless they are the same in every row.
    void add(const List* arguments, PathTarget* child, const PathTarget* source);

    List* positions = NIL;  // A constant has not_from_child. This is the first member of custom_private.
    List* constants = NIL;  // A column has null. This is the plan's custom_exprs.
};

// Returns a target of those of the `available` expressions from which the others are computed.
PathTarget* inputs_of(PlannerInfo* root, List* expressions, const List* available);

// Returns a path with the child's rows and costs. It can project.
CustomPath* path_over(Path* child, RelOptInfo* relation, PathTarget* target,
                      const CustomPathMethods& methods);

// The planner later replaces each part of the targets that is among the `scanned` expressions by a reference
// to it.
CustomScan* plan_over(List* children, const CustomPath* path, List* targets, List* scanned,
                      const CustomScanMethods& methods);

// Returns where a path of the server's keeps its one child, or null for other paths and for a Gather.
Path** only_child(Path* path);

// Copies such a path, or a CustomPath.
Path* shallow_copy(const Path* path);

}  // namespace shoal::pg
