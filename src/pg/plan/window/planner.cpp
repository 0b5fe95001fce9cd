// The server has already stacked a WindowAgg for each window of the query. Each such stack is built again
// here, in the same order, with ShoalWindow wherever it applies.
//
// Everything in this file calls the server without a guard, so nothing here may have a destructor.
#include "pg/plan/window/planner.hpp"

#include <algorithm>

#include "pg/input/scanning/divisible_plan.hpp"
#include "pg/plan/share/planner.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

// The path's custom_private holds the plan's custom_private without field_sets, its scan expressions, its
// custom_exprs, and the calls.
Plan* make_plan(PlannerInfo* root, RelOptInfo* /*relation*/, CustomPath* path, List* targets,
                List* /*conditions*/, List* children) {
    CustomScan* scan =
        plan_over(children, path, targets, list_at(path->custom_private, 1), window_scan_methods);
    List* fields = NIL;
    for (const Expr* call : members<Expr>(list_at(path->custom_private, 3)))
        fields = lappend_int(fields, static_cast<int>(used_fields(root, call)));
    scan->custom_private = lappend(list_copy(list_at(path->custom_private, 0)), fields);
    scan->custom_exprs = list_at(path->custom_private, 2);
    return &scan->scan.plan;
}

const CustomPathMethods path_methods{"ShoalWindow", make_plan, nullptr};

class WindowPlanner {
public:
    WindowPlanner(PlannerInfo* root, RelOptInfo* output)
        : root_(root),
          output_(output),
          functions_(find_window_functions(node_cast(root->processed_tlist),
                                           list_length(root->parse->windowClause))) {}

    // Returns the WindowAgg paths of a stack from the bottom up, and the path beneath them in `input`.
    List* unstack(Path* top, Path*& input) const {
        List* windows = NIL;
        for (input = top; input->parent == output_;) {
            if (IsA(input, WindowAggPath)) {
                windows = lcons(input, windows);
                input = castNode(WindowAggPath, input)->subpath;
            } else if (IsA(input, SortPath) || IsA(input, IncrementalSortPath)) {
                input = node_cast<SortPath>(input)->subpath;
            } else {
                return NIL;
            }
        }
        return windows;
    }

    // Returns the functions of a window that ShoalWindow is to compute. The others stay with WindowAgg, which
    // evaluates volatile arguments in window order and checks a frame's offsets.
    List* ours(const WindowAggPath* window) const {
        const WindowClause* clause = window->winclause;
        List* found = NIL;
        if (clause->startOffset != nullptr || clause->endOffset != nullptr) return NIL;
        for (WindowFunc* function : members<WindowFunc>(functions_->windowFuncs[clause->winref])) {
            if (Registered<MakeWindowFunction>::find(function->winfnoid) != nullptr &&
                !contain_volatile_functions(node_cast(function->args))) {
                found = list_append_unique(found, function);
            }
        }
        // The top WindowAgg may have to filter rows on behalf of those below it.
        return window->qual != NIL && has_only(window, found) ? NIL : found;
    }

    Path* stack(const List* windows, Path* input) const {
        for (const WindowAggPath* window : members<WindowAggPath>(windows)) {
            List* functions = ours(window);
            if (functions == NIL) {
                input = with_window_agg(window, sorted(window, input));
            } else if (has_only(window, functions)) {
                input = with_node(window, functions, input, window->path.pathtarget);
            } else {
                PathTarget* target = copy_pathtarget(input->pathtarget);
                add_new_columns_to_pathtarget(target, functions);
                input = with_window_agg(window, with_node(window, functions, input, target));
            }
        }
        return input;
    }

    static List* keys_of(const WindowAggPath* window) {
        return list_concat_copy(window->winclause->partitionClause, window->winclause->orderClause);
    }

private:
    bool has_only(const WindowAggPath* window, const List* functions) const {
        return list_difference(functions_->windowFuncs[window->winclause->winref], functions) == NIL;
    }

    List* order_of(const WindowAggPath* window) const {
        return make_pathkeys_for_sortclauses(root_, keys_of(window), root_->processed_tlist);
    }

    Path* sorted(const WindowAggPath* window, Path* input) const {
        List* order = order_of(window);
        int sorted_keys = 0;
        if (pathkeys_count_contained_in(order, input->pathkeys, &sorted_keys)) return input;
        if (sorted_keys > 0 && enable_incremental_sort)
            return node_cast<Path>(
                create_incremental_sort_path(root_, output_, input, order, sorted_keys, -1));
        return node_cast<Path>(create_sort_path(root_, output_, input, order, -1));
    }

    static Path* with_window_agg(const WindowAggPath* original, Path* input) {
        WindowAggPath* window = makeNode(WindowAggPath);
        *window = *original;
        window->subpath = input;
        window->path.pathkeys = input->pathkeys;
        window->path.parallel_safe = false;
        window->path.startup_cost += input->startup_cost - original->subpath->startup_cost;
        window->path.total_cost += input->total_cost - original->subpath->total_cost;
        return &window->path;
    }

    Path* with_node(const WindowAggPath* window, List* functions, Path* input, PathTarget* target) const {
        PathTarget* child = create_empty_pathtarget();
        const auto position_of = [&](Expr* expression) {
            return position_in(child, expression, input->pathtarget);
        };

        List* scan =
            inputs_of(root_, target->exprs, list_concat_copy(functions, input->pathtarget->exprs))->exprs;
        List* positions = NIL;
        ArgumentSources sources;
        List* calls = NIL;
        for (Expr* expression : members<Expr>(scan)) {
            const bool is_function = list_member(functions, expression);
            positions = lappend_int(positions, is_function ? not_from_child : position_of(expression));
            if (!is_function) continue;
            calls = lappend(calls, expression);
            sources.add(castNode(WindowFunc, expression)->args, child, input->pathtarget);
        }
        List* keys = NIL;
        for (SortGroupClause* clause : members<SortGroupClause>(keys_of(window))) {
            auto* key = static_cast<SortGroupClause*>(copyObjectImpl(clause));
            key->tleSortGroupRef =
                position_of(node_cast<Expr>(get_sortgroupclause_expr(clause, root_->processed_tlist)));
            keys = lappend(keys, key);
        }
        List* fields = list_of({sources.positions, positions, keys,
                                makeInteger(list_length(window->winclause->partitionClause)),
                                makeInteger(window->winclause->frameOptions)});

        // The node's sort is stable, so rows that are in order keep any further order that they have.
        List* order = order_of(window);
        CustomPath* path = new_path(input, child, target);
        path->path.pathkeys = pathkeys_contained_in(order, input->pathkeys) ? input->pathkeys : order;
        path->custom_private = list_of({fields, scan, sources.constants, calls});
        return &path->path;
    }

    // The engines' time is the same under every plan, and threads sort for far less than a Sort node does. So
    // the cost is only that of taking a row in and handing it on.
    CustomPath* new_path(Path* input, PathTarget* child_target, PathTarget* target) const {
        set_pathtarget_cost_width(root_, child_target);
        Path* child = node_cast<Path>(create_projection_path(root_, input->parent, input, child_target));
        CustomPath* path = path_over(child, output_, target, path_methods);
        path->path.startup_cost = child->total_cost + cpu_operator_cost * input->rows;
        path->path.total_cost =
            path->path.startup_cost + (cpu_operator_cost + target->cost.per_tuple) * input->rows;
        return path;
    }

    PlannerInfo* root_;
    RelOptInfo* output_;
    WindowFuncLists* functions_;
};

// ShoalWindow's targets find their inputs by comparing expressions. That fails for two equal volatile
// columns, and for a constant that a grouping set replaces by NULL.
bool can_match_by_equality(const PlannerInfo* root, const Path* input) {
    List* columns = input->pathtarget->exprs;
    return root->parse->groupingSets == NIL &&
           (list_length(list_union(NIL, columns)) == list_length(columns) ||
            !contain_volatile_functions(node_cast(columns)));
}

}  // namespace

void replace_window_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
    if (!can_match_by_equality(root, input->cheapest_total_path)) return;
    const WindowPlanner planner(root, output);
    List* replacements = NIL;
    List* kept = NIL;
    for (Path* path : members<Path>(output->pathlist)) {
        Path* beneath = nullptr;
        const List* windows = planner.unstack(path, beneath);
        const auto is_ours = [&](const WindowAggPath* window) { return planner.ours(window) != NIL; };
        if (std::ranges::none_of(members<WindowAggPath>(windows), is_ours)) {
            kept = lappend(kept, path);
            continue;
        }
        const auto* lowest = linitial_node(WindowAggPath, windows);
        const auto add_stack_on = [&](Path* below) {
            replacements = lappend(
                replacements, planner.stack(windows, is_ours(lowest) ? without_gather(input, below) : below));
        };
        add_stack_on(beneath);
        // The server may have chosen an index only to avoid a sort.
        if (is_ours(lowest) && WindowPlanner::keys_of(lowest) != NIL)
            add_stack_on(input->cheapest_total_path);

        // Over sorted input, WindowAgg returns the first partitions without reading the rest, which a LIMIT
        // may want.
        const auto streams = [&](const WindowAggPath* window) {
            return !is_ours(window) || window->winclause->partitionClause != NIL;
        };
        if (root->tuple_fraction > 0 && path->startup_cost < beneath->total_cost / 2 &&
            std::ranges::all_of(members<WindowAggPath>(windows), streams)) {
            kept = lappend(kept, path);
        }
    }
    if (replacements == NIL) return;
    output->pathlist = NIL;
    for (Path* path : members<Path>(list_concat(replacements, kept))) add_path(output, path);
    if (list_member_ptr(replacements, linitial(output->pathlist)))
        add_shared_window_path(root, input, output);
}

}  // namespace shoal::pg
