// Everything in this file calls the server without a guard, so nothing here may have a destructor.
#include "pg/plan/share/planner.hpp"

#include <algorithm>

#include "pg/server/nodes.hpp"

extern "C" {
#include "catalog/pg_aggregate.h"
#include "utils/guc.h"
}

namespace shoal::pg {
namespace {

// The server cannot run one Gather beneath another. A path of unknown kind may hold one.
bool may_hold_gather(Path* path) {
    const auto any_of = [](const List* paths) {
        return std::ranges::any_of(members<Path>(paths), may_hold_gather);
    };
    if (path->parallel_safe) return false;
    if (Path** child = only_child(path)) return may_hold_gather(*child);
    switch (nodeTag(path)) {
        case T_Path:
        case T_IndexPath:
        case T_BitmapHeapPath:
            return false;
        case T_NestPath:
        case T_MergePath:
        case T_HashPath:
            return may_hold_gather(node_cast<JoinPath>(path)->outerjoinpath) ||
                   may_hold_gather(node_cast<JoinPath>(path)->innerjoinpath);
        case T_AppendPath:
            return any_of(castNode(AppendPath, path)->subpaths);
        case T_MergeAppendPath:
            return any_of(castNode(MergeAppendPath, path)->subpaths);
        case T_CustomPath:
            return any_of(castNode(CustomPath, path)->custom_paths);
        default:
            return true;
    }
}

// SQL promises no order to an aggregate without ORDER BY, but users do count on it for lists and lines. An
// aggregate that the server can split among workers is taken not to care, unless it makes an array or a
// string.
bool has_listing_aggregate(Node* expression) {
    if (expression == nullptr) return false;
    if (!IsA(expression, Aggref))
        return any_child(expression, [](Node* child) { return has_listing_aggregate(child); });
    const Aggref* call = castNode(Aggref, expression);
    if (call->aggorder != NIL || call->aggdistinct != NIL) return false;
    HeapTuple entry = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
    const bool can_split = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(entry))->aggcombinefn != InvalidOid;
    ReleaseSysCache(entry);
    return !can_split || type_is_array(call->aggtype) || call->aggtype == TEXTOID ||
           call->aggtype == BYTEAOID;
}

// `is_window` says that the rows are those of this level's windows, which come after its aggregates.
bool suits_statement(const PlannerInfo* root, bool is_window) {
    // Subplans have been planned by now, so the second flag tells whether one of them holds a Gather.
    if (!root->glob->parallelModeOK || root->glob->parallelModeNeeded) return false;
    bool are_all_rows_read = false;
    for (const PlannerInfo* level = root; level != nullptr; level = level->parent_root) {
        const Query* query = level->parse;
        const bool is_above = level != root || !is_window;
        // A window's results may depend on the order in which its rows arrive.
        if (is_above && (query->hasWindowFuncs || has_listing_aggregate(node_cast(level->processed_tlist))))
            return false;
        // The rows are made once, so they must not depend on a parameter that changes.
        if (level->hasRecursion || (level != root && level->plan_params != NIL)) return false;
        // They are all made before the Gather starts. Those that the statement would skip may raise errors.
        are_all_rows_read |= is_above && query->hasAggs;
        if (level->hasPseudoConstantQuals || (level->tuple_fraction > 0 && !are_all_rows_read)) return false;
    }
    return true;
}

Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* /*relation*/, CustomPath* path, List* targets,
                List* /*conditions*/, List* children) {
    List* columns = static_cast<Path*>(linitial(path->custom_paths))->pathtarget->exprs;
    return &plan_over(children, path, targets, columns, share_scan_methods)->scan.plan;
}

const CustomPathMethods path_methods{"ShoalShare", make_plan, nullptr};

// This is the server's estimate of how many processes' worth of rows are returned.
double parallel_divisor(int workers) {
    return workers + (parallel_leader_participation ? std::max(1 - 0.3 * workers, 0.0) : 0);
}

// Adds a path that shares the `columns` of the relation's cheapest path, and computes the same target from
// them. Returns null if there can be none.
Path* add_shared_path(PlannerInfo* root, RelOptInfo* relation, PathTarget* columns) {
    auto* serial = static_cast<Path*>(linitial(relation->pathlist));
    const double bytes = serial->rows * columns->width;
    // The file must not make a statement fail that would fit without it, even if the estimate is far too low.
    constexpr double margin = 100;
    if (may_hold_gather(serial) || (temp_file_limit >= 0 && margin * bytes > 1024.0 * temp_file_limit))
        return nullptr;

    PathTarget* target = serial->pathtarget;
    // The planner frees the original if a Gather turns out to be cheaper.
    Path* child = node_cast<Path>(create_projection_path(root, relation, shallow_copy(serial), columns));
    Path* path = &path_over(child, relation, target, path_methods)->path;
    path->parallel_aware = path->parallel_safe = true;
    path->parallel_workers = max_parallel_workers_per_gather;
    path->rows = clamp_row_est(serial->rows / parallel_divisor(path->parallel_workers));
    // Threads encode the rows, and the file stays in the system's cache.
    path->startup_cost =
        child->total_cost + cpu_operator_cost * serial->rows + seq_page_cost / 2 * bytes / BLCKSZ;
    path->total_cost = path->startup_cost +
                       (cpu_operator_cost + target->cost.per_tuple - columns->cost.per_tuple) * path->rows;
    // The server has said no, because only the leader may call our functions.
    relation->consider_parallel = true;
    add_partial_path(relation, path);
    return path;
}

// Returns what is left of an expression for a worker to compute.
Node* without_columns(Node* expression, const List* columns) {
    if (list_member(columns, expression)) return makeBoolConst(false, false);
    auto change = [&](Node* child) { return without_columns(child, columns); };
    return expression_tree_mutator(expression, as_walker<Node>(change), &change);
}

}  // namespace

void add_shared_window_path(PlannerInfo* root, const RelOptInfo* input, RelOptInfo* output) {
    if (root->parse->hasTargetSRFs || output->partial_pathlist != NIL || !suits_statement(root, true)) return;
    const auto* serial = static_cast<Path*>(linitial(output->pathlist));
    List* outputs = serial->pathtarget->exprs;
    List* available = pull_var_clause(
        node_cast(outputs), PVC_INCLUDE_WINDOWFUNCS | PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS);
    PathTarget* columns =
        inputs_of(root, outputs, list_concat(available, input->cheapest_total_path->pathtarget->exprs));
    if (!is_parallel_safe(root, without_columns(node_cast(outputs), columns->exprs))) return;

    // The server gathers only for a query above this one. This Gather is for a costly select list.
    double rows = serial->rows;
    if (Path* shared = add_shared_path(root, output, columns))
        add_path(output, node_cast<Path>(
                             create_gather_path(root, output, shared, shared->pathtarget, nullptr, &rows)));
}

void add_shared_table_path(PlannerInfo* root, RelOptInfo* relation) {
    if (relation->reloptkind != RELOPT_BASEREL || relation->lateral_relids != nullptr ||
        !suits_statement(root, false) || !is_parallel_safe(root, node_cast(relation->reltarget->exprs)))
        return;
    PathTarget* columns = create_empty_pathtarget();
    add_new_columns_to_pathtarget(columns, relation->reltarget->exprs);
    add_shared_path(root, relation, set_pathtarget_cost_width(root, columns));
}

}  // namespace shoal::pg
