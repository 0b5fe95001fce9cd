// Everything in this file calls the server without a guard, so nothing here may have a destructor.
#include "pg/plan/join/planner.hpp"

#include <algorithm>
#include <array>

#include "pg/input/scanning/divisible_plan.hpp"
#include "pg/plan/join/cost.hpp"
#include "pg/plan/join/join_input.hpp"
#include "pg/plan/join/predicate.hpp"
#include "pg/plan/paths.hpp"
#include "pg/server/nodes.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
}

namespace shoal::pg {
namespace {

// From PostgreSQL 16 on, a column's node also says which outer joins have made it nullable. That is ignored
// here.
bool is_same_column(const Node* a, const Node* b) {
    if (IsA(a, Var) && IsA(b, Var)) {
        const auto* first = reinterpret_cast<const Var*>(a);
        const auto* second = reinterpret_cast<const Var*>(b);
        return first->varno == second->varno && first->varattno == second->varattno;
    }
    return IsA(a, PlaceHolderVar) && IsA(b, PlaceHolderVar) &&
           reinterpret_cast<const PlaceHolderVar*>(a)->phid ==
               reinterpret_cast<const PlaceHolderVar*>(b)->phid;
}

// Returns -1 if the list lacks the column.
int find_column(const List* list, const Node* column) {
    for (int i = 0; i < list_length(list); ++i) {
        if (is_same_column(static_cast<const Node*>(list_nth(list, i)), column)) return i;
    }
    return -1;
}

// The columns that the node takes from its children, and the children's target lists.
class JoinColumnsPlan {
public:
    JoinColumnsPlan(const JoinInputs& inputs, const JoinSpec& spec)
        : relations_{inputs.streamed, inputs.indexed} {
        for (const JoinSide side : {streamed_side, indexed_side}) {
            targets_[side] = lappend(NIL, inputs.geometries[side]);
            if (spec.distance == side) targets_[side] = lappend(targets_[side], lthird(inputs.call->args));
        }
    }

    // Adds the columns of an expression. A column that is there already is changed in place to agree with the
    // earlier one, since the planner later demands that.
    void add(Node* expression, bool is_evaluated) {
        if (expression == nullptr) return;
        for (const JoinSide side : {streamed_side, indexed_side}) {
            const List* offered = relations_[side]->reltarget->exprs;
            if (const int position = find_column(offered, expression); position >= 0)
                return add_column(expression, is_evaluated ? side : neither_side,
                                  list_nth(offered, position));
        }
        any_child(expression, [&](Node* child) {
            add(child, is_evaluated);
            return false;
        });
    }

    List* columns() const { return columns_; }
    List* sides() const { return sides_; }
    List* positions() const { return positions_; }

    Path* child(PlannerInfo* root, JoinSide side, Path* input) const {
        PathTarget* target = create_empty_pathtarget();
        target->exprs = targets_[side];
        return node_cast<Path>(
            create_projection_path(root, relations_[side], input, set_pathtarget_cost_width(root, target)));
    }

private:
    void add_column(Node* column, JoinSide side, void* as_offered) {
        if (const int known = find_column(columns_, column); known >= 0) {
#if PG_VERSION_NUM >= 160000
            if (IsA(column, Var)) {
                castNode(Var, column)->varnullingrels = list_nth_node(Var, columns_, known)->varnullingrels;
            } else {
                castNode(PlaceHolderVar, column)->phnullingrels =
                    list_nth_node(PlaceHolderVar, columns_, known)->phnullingrels;
            }
#endif
            return;
        }
        if (side != neither_side && find_column(targets_[side], column) < 0)
            targets_[side] = lappend(targets_[side], as_offered);
        columns_ = lappend(columns_, column);
        sides_ = lappend_int(sides_, side);
        positions_ = lappend_int(positions_, side != neither_side ? find_column(targets_[side], column) : 0);
    }

    std::array<RelOptInfo*, 2> relations_;
    std::array<List*, 2> targets_{};
    List* columns_ = NIL;
    List* sides_ = NIL;
    List* positions_ = NIL;
};

// The path's custom_private holds the plan's custom_private, scan columns, custom_exprs and filter.
Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* /*relation*/, CustomPath* path, List* targets,
                List* /*conditions*/, List* children) {
    CustomScan* scan = plan_over(children, path, targets, static_cast<List*>(lsecond(path->custom_private)),
                                 join_scan_methods);
    scan->custom_private = static_cast<List*>(linitial(path->custom_private));
    scan->custom_exprs = static_cast<List*>(lthird(path->custom_private));
    scan->scan.plan.qual = static_cast<List*>(lfourth(path->custom_private));
    return &scan->scan.plan;
}

const CustomPathMethods path_methods{"ShoalJoin", make_plan, nullptr};

// In an outer join, such a condition is tested after the unmatched rows have been added.
bool is_filter(const JoinInputs& inputs, const RestrictInfo* condition) {
    return IS_OUTER_JOIN(inputs.type) && RINFO_IS_PUSHED_DOWN(condition, inputs.joined->relids);
}

// Returns nothing for an expression of both sides, or for one that must be evaluated for each pair.
std::optional<JoinSide> side_of(const JoinInputs& inputs, void* expression) {
    auto* node = static_cast<Node*>(expression);
    if (contain_volatile_functions(node) || contain_subplans(node)) return std::nullopt;
    Relids relations = pull_varnos(inputs.root, node);
    if (bms_is_empty(relations)) return neither_side;
    if (bms_is_subset(relations, inputs.streamed->relids)) return streamed_side;
    return bms_is_subset(relations, inputs.indexed->relids) ? std::optional(indexed_side) : std::nullopt;
}

// Finds the first condition that the engine can serve, and notes it in `inputs`.
std::optional<JoinSpec> choose_predicate(JoinInputs& inputs) {
    for (const RestrictInfo* condition : members<RestrictInfo>(inputs.conditions)) {
        const auto found = is_filter(inputs, condition) ? std::nullopt : as_predicate_call(condition->clause);
        if (!found) continue;
        const List* arguments = found->call->args;
        const JoinSide first = side_of(inputs, linitial(arguments)).value_or(neither_side);
        const JoinSide second = side_of(inputs, lsecond(arguments)).value_or(neither_side);
        const auto distance = list_length(arguments) > 2 ? side_of(inputs, lthird(arguments)) : neither_side;
        if (first == neither_side || second == neither_side || first == second || !distance) continue;
        inputs.call = found->call;
        inputs.geometries[first] = static_cast<Expr*>(linitial(arguments));
        inputs.geometries[second] = static_cast<Expr*>(lsecond(arguments));
        const auto predicate = first == indexed_side ? found->predicate : join::converse(found->predicate);
        return JoinSpec{inputs.type, predicate, found->is_geography, first, *distance};
    }
    return std::nullopt;
}

Path* make_path(const JoinInputs& inputs, const JoinSpec& spec, Path* streamed, Path* indexed) {
    List* matching = NIL;
    List* filter = NIL;
    for (const RestrictInfo* condition : members<RestrictInfo>(inputs.conditions)) {
        if (condition->pseudoconstant || condition->clause == node_cast<Expr>(inputs.call)) continue;
        List*& list = is_filter(inputs, condition) ? filter : matching;
        list = lappend(list, copyObjectImpl(condition->clause));
    }
    auto* call = static_cast<Node*>(copyObjectImpl(inputs.call));
    JoinColumnsPlan columns(inputs, spec);
    columns.add(static_cast<Node*>(copyObjectImpl(inputs.joined->reltarget->exprs)), true);
    columns.add(node_cast(filter), true);
    columns.add(node_cast(matching), true);
    columns.add(call, false);

    CustomPath* path = makeNode(CustomPath);
    path->path.pathtype = T_CustomScan;
    path->path.parent = inputs.joined;
    path->path.pathtarget = inputs.joined->reltarget;
    path->path.parallel_safe =
        inputs.joined->consider_parallel && streamed->parallel_safe && indexed->parallel_safe;
    path->path.parallel_workers = streamed->parallel_workers;
    path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
    path->methods = &path_methods;
    streamed = columns.child(inputs.root, streamed_side, streamed);
    indexed = columns.child(inputs.root, indexed_side, indexed);
    path->custom_paths = list_of({streamed, indexed});
#if PG_VERSION_NUM >= 170000
    // The planner puts a gate above the node for those that are pseudoconstant.
    path->custom_restrictinfo = inputs.conditions;
#endif
#if PG_VERSION_NUM >= 180000
    path->path.disabled_nodes = streamed->disabled_nodes + indexed->disabled_nodes;
#endif
    cost_join(path->path, inputs, {streamed, indexed}, list_concat_copy(matching, filter), spec);
    path->custom_private = list_of({list_of({spec.to_list(), columns.sides(), columns.positions()}),
                                    columns.columns(), lcons(call, matching), filter});
    return &path->path;
}

bool can_be_input(const RelOptInfo* relation) {
    // Such a column identifies the rows of a partitioned table in an UPDATE, and no scan list may hold it.
    const auto is_row_identity = [](Node* column) {
        return IsA(column, Var) && castNode(Var, column)->varno == ROWID_VAR;
    };
    return relation->cheapest_total_path->param_info == nullptr &&
           std::ranges::none_of(members<Node>(relation->reltarget->exprs), is_row_identity);
}

// Under a LIMIT or a cursor, the first rows must not wait for the last.
bool needs_all_rows(const PlannerInfo* root) {
    const Query* query = root->parse;
    return root->tuple_fraction <= 0 || query->hasAggs || query->sortClause != NIL;
}

// Returns true if the relation has a path that workers can read into memory, and sets `path` to that.
bool choose_for_workers(const RelOptInfo* relation, Path*& path) {
    Path* serial = without_gather(relation, path);
    const double row_bytes = serial->pathtarget->width + 2.0 * Column::bytes_per_row;
    apply_memory_limit();
    if (max_parallel_workers_per_gather == 0 || !looks_divisible(serial) ||
        serial->rows * row_bytes * shares_for_workers > static_cast<double>(host_budget().limit()))
        return false;
    path = serial;
    return true;
}

}  // namespace

List* JoinSpec::to_list() const {
    List* list = NIL;
    for (const int field :
         std::initializer_list<int>{type, static_cast<int>(predicate), is_geography ? 1 : 0, first_argument,
                                    distance, processes, uses_workers[0] ? 1 : 0, uses_workers[1] ? 1 : 0})
        list = lappend_int(list, field);
    return list;
}

JoinSpec JoinSpec::from_list(const List* list) {
    const auto field = integers(list);
    return {static_cast<JoinType>(field[0]), static_cast<join::Predicate>(field[1]), field[2] != 0,
            static_cast<JoinSide>(field[3]), static_cast<JoinSide>(field[4]),        field[5],
            {field[6] != 0, field[7] != 0}};
}

// The planner calls this for both orders of the sides, so the outer one is always the one to stream.
void add_join_paths(PlannerInfo* root, RelOptInfo* joined, RelOptInfo* outer, RelOptInfo* inner,
                    JoinType type, const JoinPathExtraData* extra) {
    if (type != JOIN_INNER && type != JOIN_LEFT && type != JOIN_RIGHT && type != JOIN_SEMI &&
        type != JOIN_ANTI)
        return;
    JoinInputs inputs{root, joined, outer, inner, type, extra->sjinfo, extra->restrictlist};
    std::optional<JoinSpec> spec = choose_predicate(inputs);
    if (!spec || joined->reloptkind != RELOPT_JOINREL || !bms_is_empty(joined->lateral_relids) ||
        !can_be_input(outer) || !can_be_input(inner))
        return;

    Path* all_streamed = outer->cheapest_total_path;
    Path* all_indexed = inner->cheapest_total_path;
    spec->uses_workers = {needs_all_rows(root) && choose_for_workers(outer, all_streamed),
                          choose_for_workers(inner, all_indexed)};
    Path* whole = make_path(inputs, *spec, all_streamed, all_indexed);
    if (is_server_join_cheaper(inputs, *whole)) return;
    add_path(joined, whole);

    if (!joined->consider_parallel || outer->partial_pathlist == NIL || type == JOIN_RIGHT) return;
    auto* share = static_cast<Path*>(linitial(outer->partial_pathlist));
    Path* indexed = get_cheapest_parallel_safe_total_inner(inner->pathlist);
    if (indexed == nullptr) return;
    spec->uses_workers = {};
    spec->processes = share->parallel_workers + (parallel_leader_participation ? 1 : 0);
    add_partial_path(joined, make_path(inputs, *spec, share, indexed));
}

}  // namespace shoal::pg
