#include "pg/plan/paths.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

void add_inputs(Node* expression, const List* available, PathTarget* inputs) {
    if (expression == nullptr) return;
    if (!list_member(available, expression)) {
        any_child(expression, [&](Node* child) {
            add_inputs(child, available, inputs);
            return false;
        });
    } else if (!is_same_in_every_row(node_cast<Expr>(expression))) {
        add_new_column_to_pathtarget(inputs, node_cast<Expr>(expression));
    }
}

// Returns 0 for other kinds of path. In each of these, the child follows the members of Path.
std::size_t size_with_one_child(const Path* path) {
    constexpr std::pair<NodeTag, std::size_t> sizes[]{{T_AggPath, sizeof(AggPath)},
                                                      {T_GroupPath, sizeof(GroupPath)},
                                                      {T_IncrementalSortPath, sizeof(IncrementalSortPath)},
                                                      {T_LimitPath, sizeof(LimitPath)},
                                                      {T_MaterialPath, sizeof(MaterialPath)},
                                                      {T_MemoizePath, sizeof(MemoizePath)},
                                                      {T_ModifyTablePath, sizeof(ModifyTablePath)},
                                                      {T_ProjectionPath, sizeof(ProjectionPath)},
                                                      {T_ProjectSetPath, sizeof(ProjectSetPath)},
                                                      {T_SortPath, sizeof(SortPath)},
                                                      {T_SubqueryScanPath, sizeof(SubqueryScanPath)},
                                                      {T_UniquePath, sizeof(UniquePath)},
                                                      {T_UpperUniquePath, sizeof(UpperUniquePath)},
                                                      {T_WindowAggPath, sizeof(WindowAggPath)}};
    const auto* found = std::ranges::find(sizes, nodeTag(path), &std::pair<NodeTag, std::size_t>::first);
    return found != std::end(sizes) ? found->second : 0;
}

}  // namespace

int position_in(PathTarget* target, Expr* expression, const PathTarget* source) {
    const auto find = [&](const PathTarget* in) {
        const auto expressions = members<Expr>(in->exprs);
        const auto found =
            std::ranges::find_if(expressions, [&](Expr* other) { return equal(other, expression); });
        return static_cast<int>(found - expressions.begin());
    };
    const int position = find(target);
    if (position < list_length(target->exprs)) return position;
    const int in_source = find(source);
    add_column_to_pathtarget(
        target, expression,
        in_source < list_length(source->exprs) ? get_pathtarget_sortgroupref(source, in_source) : 0);
    return position;
}

bool is_same_in_every_row(Expr* expression) {
    constexpr int everything = PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS;
    Node* node = node_cast(expression);
    return pull_var_clause(node, everything) == NIL && !contain_subplans(node) &&
           !expression_returns_set(node) && !contain_volatile_functions(node);
}

void ArgumentSources::add(const List* arguments, PathTarget* child, const PathTarget* source) {
    List* own_positions = NIL;
    List* own_constants = NIL;
    for (Expr* argument : members<Expr>(arguments)) {
        const bool is_constant = is_same_in_every_row(argument);
        own_positions =
            lappend_int(own_positions, is_constant ? not_from_child : position_in(child, argument, source));
        own_constants = lappend(own_constants, is_constant ? argument : nullptr);
    }
    positions = lappend(positions, own_positions);
    constants = lappend(constants, own_constants);
}

PathTarget* inputs_of(PlannerInfo* root, List* expressions, const List* available) {
    PathTarget* inputs = create_empty_pathtarget();
    add_inputs(node_cast(expressions), available, inputs);
    return set_pathtarget_cost_width(root, inputs);
}

CustomPath* path_over(Path* child, RelOptInfo* relation, PathTarget* target,
                      const CustomPathMethods& methods) {
    CustomPath* path = makeNode(CustomPath);
    path->path.pathtype = T_CustomScan;
    path->path.parent = relation;
    path->path.pathtarget = target;
    path->path.pathkeys = child->pathkeys;
    path->path.rows = child->rows;
#if PG_VERSION_NUM >= 180000
    path->path.disabled_nodes = child->disabled_nodes;
#endif
    path->path.startup_cost = child->startup_cost;
    path->path.total_cost = child->total_cost;
    path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
    path->custom_paths = lappend(NIL, child);
    path->methods = &methods;
    return path;
}

CustomScan* plan_over(List* children, const CustomPath* path, List* targets, List* scanned,
                      const CustomScanMethods& methods) {
    CustomScan* scan = makeNode(CustomScan);
    scan->scan.plan.targetlist = targets;
    scan->flags = path->flags;
    scan->custom_plans = children;
    scan->custom_scan_tlist = add_to_flat_tlist(NIL, scanned);
    scan->methods = &methods;
    return scan;
}

Path** only_child(Path* path) {
    return size_with_one_child(path) > 0 ? &node_cast<ProjectionPath>(path)->subpath : nullptr;
}

Path* shallow_copy(const Path* path) {
    const std::size_t size = IsA(path, CustomPath) ? sizeof(CustomPath) : size_with_one_child(path);
    assert(size > 0);
    return static_cast<Path*>(std::memcpy(palloc(size), path, size));
}

}  // namespace shoal::pg
