// The paths are complete, and the node changes neither their rows nor their costs. It only gives the path
// above it further columns, which the planner later puts in the place of equal calls.
//
// Everything in this file calls the server without a guard, so nothing here may have a destructor.
#include "pg/plan/batch/planner.hpp"

#include <algorithm>

#include "pg/plan/window_function.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "catalog/pg_aggregate.h"
}

namespace shoal::pg {
namespace {

// Fewer rows than this gain nothing from a batch.
constexpr double min_rows = 32;

bool is_batched(Node* expression) {
    if (!IsA(expression, FuncExpr)) return false;
    const FuncExpr* call = castNode(FuncExpr, expression);
    return call->funcid >= FirstNormalObjectId &&
           Registered<BatchedFunction>::find(call->funcid) != nullptr &&
           !contain_volatile_functions(expression) && !expression_returns_set(expression);
}

bool is_batched_aggregate(Node* expression) {
    return IsA(expression, Aggref) && castNode(Aggref, expression)->aggfnoid >= FirstNormalObjectId &&
           Registered<BatchedAggregate>::find(transition_function_of(castNode(Aggref, expression))) !=
               nullptr;
}

bool mentions_call(Node* expression) {
    return expression != nullptr && (is_batched(expression) || is_batched_aggregate(expression) ||
                                     any_child(expression, [](Node* child) { return mentions_call(child); }));
}

// Lists the calls that are made whenever the expression is evaluated, apart from those that are `available`.
void find_calls(Node* expression, const List* available, List*& calls) {
    if (expression == nullptr || list_member(available, expression)) return;
    if (is_batched(expression)) {
        calls = list_append_unique(calls, expression);
        return;
    }
    const auto visit = [&](auto* child) {
        find_calls(node_cast(child), available, calls);
        return false;
    };
    switch (nodeTag(expression)) {
        case T_ArrayCoerceExpr:
        case T_ArrayExpr:
        case T_CoerceToDomain:
        case T_CoerceViaIO:
        case T_DistinctExpr:
        case T_FuncExpr:
        case T_List:
        case T_MinMaxExpr:
        case T_NullIfExpr:
        case T_NullTest:
        case T_OpExpr:
        case T_RelabelType:
        case T_RowExpr:
        case T_ScalarArrayOpExpr:
        case T_TargetEntry:
            any_child(expression, visit);
            break;
        case T_CoalesceExpr:
            visit(static_cast<Node*>(linitial(castNode(CoalesceExpr, expression)->args)));
            break;
        case T_SubscriptingRef:
            visit(castNode(SubscriptingRef, expression)->refexpr);
            break;
        default:
            break;
    }
}

// An aggregate's one argument is its own unfinished form, which has the type `internal`.
List* arguments_of(Node* call) {
    if (IsA(call, FuncExpr)) return castNode(FuncExpr, call)->args;
    auto* unfinished = static_cast<Aggref*>(copyObjectImpl(call));
    unfinished->aggtype = INTERNALOID;
    return list_of({unfinished});
}

// The path's custom_private holds the plan's custom_private, scan expressions and custom_exprs.
Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* /*relation*/, CustomPath* path, List* targets,
                List* /*conditions*/, List* children) {
    CustomScan* scan =
        plan_over(children, path, targets, list_at(path->custom_private, 1), batch_scan_methods);
    scan->custom_private = list_at(path->custom_private, 0);
    scan->custom_exprs = list_at(path->custom_private, 2);
    return &scan->scan.plan;
}

const CustomPathMethods path_methods{"ShoalBatch", make_plan, nullptr};

class BatchPlanner {
public:
    BatchPlanner(PlannerInfo* root, RelOptInfo* final) : root_(root), final_(final) {}

    // Reading ahead could raise the error of a row that the statement would never reach. So unless all rows
    // will be read, a constant LIMIT must say how many.
    Path* rewritten(Path* original, bool are_all_read) const {
        if (only_child(original) == nullptr || IsA(original, SubqueryScanPath)) return original;
        const bool can_batch = are_all_read || root_->limit_tuples >= min_rows;
        // Other paths may share this one, and read fewer of its rows.
        Path* path = shallow_copy(original);
        if (is_grouping(path) && can_batch) path = with_calls_on_groups(castNode(AggPath, path));
        const bool is_blocking =
            IsA(path, SortPath) || (IsA(path, AggPath) && castNode(AggPath, path)->aggstrategy != AGG_SORTED);
        Path*& child = *only_child(path);
        child = rewritten(child, are_all_read || is_blocking);
        if (can_batch || is_blocking)
            child = with_calls(computed_for_each_input(path), child, are_all_read || is_blocking);
        return is_grouping(path) && can_batch ? with_aggregates(castNode(AggPath, path), are_all_read) : path;
    }

private:
    static List* aggregates_of(List* expressions) {
        List* found = NIL;
        for (Node* part : members<Node>(pull_var_clause(node_cast(expressions),
                                                        PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS))) {
            if (IsA(part, Aggref) || IsA(part, GroupingFunc)) found = lappend(found, part);
        }
        return found;
    }

    List* computed_for_each_input(Path* path) const {
        if (IsA(path, ProjectionPath) || IsA(path, ProjectSetPath)) return path->pathtarget->exprs;
        if (!is_grouping(path) || castNode(AggPath, path)->aggsplit != AGGSPLIT_SIMPLE) return NIL;
        const AggPath* grouping = castNode(AggPath, path);
        List* arguments = NIL;
        for (Node* part :
             members<Node>(aggregates_of(list_concat_copy(path->pathtarget->exprs, grouping->qual)))) {
            if (IsA(part, Aggref) && castNode(Aggref, part)->aggfilter == nullptr)
                arguments = list_concat(arguments, castNode(Aggref, part)->args);
        }
        return arguments;
    }

    // An AggPath for DISTINCT computes nothing.
    bool is_grouping(const Path* path) const {
        return IsA(path, AggPath) && list_member_ptr(root_->upper_rels[UPPERREL_GROUP_AGG], path->parent);
    }

    // Moves calls on the groups' values, as in hmm_viterbi(array_agg(x), model), to a projection above.
    Path* with_calls_on_groups(AggPath* grouping) const {
        PathTarget* target = grouping->path.pathtarget;
        List* available = grouping->subpath->pathtarget->exprs;
        List* calls = NIL;
        find_calls(node_cast(target->exprs), available, calls);
        if (calls == NIL) return &grouping->path;
        grouping->path.pathtarget =
            inputs_of(root_, target->exprs, list_concat(aggregates_of(target->exprs), available));
        return with_costs_of(&grouping->path,
                             create_projection_path(root_, grouping->path.parent, &grouping->path, target));
    }

    // Lets the aggregates hand their groups over, and finishes those in a node above. One that HAVING needs
    // must be finished at once.
    Path* with_aggregates(AggPath* grouping, bool are_all_read) const {
        Path* input = &grouping->path;
        if (grouping->aggsplit != AGGSPLIT_SIMPLE || !is_worth_batching(input)) return input;
        List* targets = input->pathtarget->exprs;
        const PathTarget* columns = inputs_of(
            root_, targets, list_concat(aggregates_of(targets), grouping->subpath->pathtarget->exprs));
        const List* needed = aggregates_of(grouping->qual);
        PathTarget* child = create_empty_pathtarget();
        List* aggregates = NIL;
        for (Expr* column : members<Expr>(columns->exprs)) {
            if (is_batched_aggregate(node_cast(column)) && !list_member(needed, column)) {
                aggregates = lappend(aggregates, column);
            } else if (!IsA(column, Aggref) && contain_volatile_functions(node_cast(column))) {
                return input;
            } else {
                add_column_to_pathtarget(child, column, 0);
            }
        }
        return aggregates == NIL ? input
                                 : batch_over(input, child, aggregates, input->pathtarget, are_all_read);
    }

    static bool is_worth_batching(const Path* input) {
        return input->rows >= min_rows && input->param_info == nullptr;
    }

    static Path* with_costs_of(const Path* original, ProjectionPath* projection) {
        projection->path.startup_cost = original->startup_cost;
        projection->path.total_cost = original->total_cost;
        return &projection->path;
    }

    Path* with_calls(List* expressions, Path* input, bool are_all_read) const {
        List* columns = input->pathtarget->exprs;
        if (!is_worth_batching(input)) return input;
        List* calls = NIL;
        find_calls(node_cast(expressions), columns, calls);
        // Two equal volatile columns could not be told apart.
        if (calls == NIL || contain_volatile_functions(node_cast(columns))) return input;

        PathTarget* child = create_empty_pathtarget();
        for (Expr* column : members<Expr>(columns)) position_in(child, column, input->pathtarget);
        PathTarget* target = copy_pathtarget(input->pathtarget);
        add_new_columns_to_pathtarget(target, calls);
        return batch_over(input, child, calls, target, are_all_read);
    }

    // `child` has the columns that pass through, and gets the arguments of the calls.
    Path* batch_over(Path* input, PathTarget* child, List* calls, PathTarget* target,
                     bool are_all_read) const {
        List* scan = list_concat_copy(child->exprs, calls);
        ArgumentSources sources;
        for (Node* call : members<Node>(calls)) sources.add(arguments_of(call), child, input->pathtarget);
        Path* projected = with_costs_of(
            input,
            create_projection_path(root_, input->parent, input, set_pathtarget_cost_width(root_, child)));
        CustomPath* path = path_over(projected, final_, target, path_methods);
        const int limit =
            are_all_read ? 0 : static_cast<int>(std::min<double>(root_->limit_tuples, PG_INT32_MAX));
        path->custom_private =
            list_of({list_of({sources.positions, makeInteger(limit)}), scan, sources.constants});
        return &path->path;
    }

    PlannerInfo* root_;
    RelOptInfo* final_;
};

}  // namespace

Oid transition_function_of(const Aggref* aggregate) {
    return GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn, ObjectIdGetDatum(aggregate->aggfnoid));
}

void batch_calls(PlannerInfo* root, RelOptInfo* final) {
    const Query* query = root->parse;
    // UPDATE, DELETE and FOR UPDATE recheck rows in a way that only the server's own nodes take part in.
    if ((query->commandType != CMD_SELECT && query->commandType != CMD_INSERT) || query->rowMarks != NIL ||
        query->groupingSets != NIL || query->setOperations != nullptr)
        return;
    if (!mentions_call(node_cast(root->processed_tlist)) && !mentions_call(query->havingQual)) return;
    for (int i = 0; i < list_length(final->pathlist); ++i) {
        void*& path = lfirst(list_nth_cell(final->pathlist, i));
        path = BatchPlanner(root, final).rewritten(static_cast<Path*>(path), root->tuple_fraction <= 0);
    }
}

}  // namespace shoal::pg
