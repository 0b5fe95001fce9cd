#include "pg/input/scanning/divisible_plan.hpp"

#include <algorithm>

#include "pg/server/nodes.hpp"

extern "C" {
#include "parser/parsetree.h"
}

namespace shoal::pg {
namespace {

// These are the planner's rules, except that parameters are allowed, since the workers get their values. An
// aggregate may be the training of a model, which is too costly to repeat.
bool needs_leader(Node* node) {
    if (node == nullptr) return false;
    check_stack_depth();
    const auto is_restricted = [](Oid function, void* /*context*/) {
        return func_parallel(function) != PROPARALLEL_SAFE;
    };
    return check_functions_in_node(node, is_restricted, nullptr) || IsA(node, CoerceToDomain) ||
           IsA(node, NextValueExpr) || IsA(node, Aggref) || IsA(node, CurrentOfExpr) ||
           (IsA(node, SubPlan) && !castNode(SubPlan, node)->parallel_safe) ||
           any_child(node, [](Node* child) { return needs_leader(child); });
}

template <class... Expressions>
bool are_safe(Expressions*... expressions) {
    return (!needs_leader(node_cast(expressions)) && ...);
}

// No process may need to know which inner rows the others have matched.
bool follows_outer_rows(JoinType type) {
    return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI || type == JOIN_ANTI;
}

class Divider {
public:
    explicit Divider(const PlannedStmt* statement) : statement_(statement) {}

    Division division() const { return division_; }

    // Returns true if processes can share the plan, or for one that does not drive, if each can run all of
    // it.
    bool accepts(Plan* plan, bool drives) {
        check_stack_depth();
        if (plan->initPlan != NIL) {
            // The leader evaluates these once, so they may depend on nothing that changes.
            if (!bms_is_empty(plan->extParam)) return false;
            division_.preparing = lappend(division_.preparing, plan);
        }
        return !plan->parallel_aware && accepts_kind(plan, drives) && are_safe(plan->targetlist, plan->qual);
    }

private:
    bool accepts_kind(Plan* plan, bool drives) {
        switch (nodeTag(plan)) {
            case T_SeqScan:
                return accepts_scan(plan, drives);
            case T_BitmapHeapScan:
                return accepts_scan(plan, drives) && are_safe(castNode(BitmapHeapScan, plan)->bitmapqualorig);
            case T_IndexScan: {
                const IndexScan* scan = castNode(IndexScan, plan);
                return !drives && accepts_scan(plan, false) &&
                       are_safe(scan->indexqual, scan->indexqualorig, scan->indexorderby);
            }
            case T_IndexOnlyScan: {
                const IndexOnlyScan* scan = castNode(IndexOnlyScan, plan);
                return !drives && accepts_scan(plan, false) &&
                       are_safe(scan->indexqual, scan->recheckqual, scan->indexorderby);
            }
            case T_ValuesScan:
                return !drives && are_safe(castNode(ValuesScan, plan)->values_lists);
            case T_SubqueryScan:
                return accepts(castNode(SubqueryScan, plan)->subplan, drives);
            case T_Append:
                return std::ranges::all_of(members<Plan>(castNode(Append, plan)->appendplans),
                                           [&](Plan* part) { return accepts(part, drives); });
            case T_Result:
                return (plan->lefttree != nullptr ? accepts(plan->lefttree, drives) : !drives) &&
                       are_safe(castNode(Result, plan)->resconstantqual);
            case T_ProjectSet:
                return accepts(plan->lefttree, drives);
            case T_Memoize:
                return !drives && accepts(plan->lefttree, false) &&
                       are_safe(castNode(Memoize, plan)->param_exprs);
            case T_Agg:
            case T_Material:
            case T_Sort:
            case T_Unique:
                return !drives && accepts(plan->lefttree, false);
            case T_Hash:
                return plan->plan_rows * plan->plan_width < static_cast<double>(get_hash_memory_limit()) &&
                       accepts(plan->lefttree, false);
            case T_HashJoin:
                return accepts_join(plan, drives, false) && are_safe(castNode(HashJoin, plan)->hashclauses);
            case T_NestLoop:
                return accepts_join(plan, drives, is_driven_by_inner(castNode(NestLoop, plan)));
            default:
                return false;
        }
    }

    // Workers cannot read a temporary table, and only a heap's rows are known to come in the order of their
    // pages.
    bool accepts_scan(Plan* plan, bool drives) {
        Relation table =
            table_open(rt_fetch(node_cast<Scan>(plan)->scanrelid, statement_->rtable)->relid, NoLock);
        const bool is_readable = !RelationUsesLocalBuffers(table) &&
                                 RelationGetParallelWorkers(table, -1) != 0 &&
                                 (!drives || table->rd_tableam == GetHeapamTableAmRoutine());
        table_close(table, NoLock);
        if (drives) division_.scans = lappend(division_.scans, plan);
        return is_readable;
    }

    bool accepts_join(Plan* plan, bool drives, bool by_inner) {
        const Join* join = node_cast<Join>(plan);
        return (!drives || follows_outer_rows(join->jointype)) &&
               accepts(plan->lefttree, drives && !by_inner) && accepts(plan->righttree, drives && by_inner) &&
               are_safe(join->joinqual);
    }

    const PlannedStmt* statement_;
    Division division_{};
};

}  // namespace

bool looks_divisible(Path* path) {
    switch (nodeTag(path)) {
        case T_ProjectionPath:
            return looks_divisible(castNode(ProjectionPath, path)->subpath);
        case T_ProjectSetPath:
            return looks_divisible(castNode(ProjectSetPath, path)->subpath);
        case T_SubqueryScanPath:
            return looks_divisible(castNode(SubqueryScanPath, path)->subpath);
        case T_AppendPath:
            return std::ranges::all_of(members<Path>(castNode(AppendPath, path)->subpaths), looks_divisible);
        case T_HashPath:
        case T_NestPath: {
            const JoinPath* join = node_cast<JoinPath>(path);
            if (IsA(path, HashPath) && castNode(HashPath, path)->num_batches > 1) return false;
            const bool by_inner = IsA(path, NestPath) && join->outerjoinpath->rows <= 1;
            return follows_outer_rows(join->jointype) &&
                   looks_divisible(by_inner ? join->innerjoinpath : join->outerjoinpath);
        }
        default:
            return path->param_info == nullptr &&
                   (path->pathtype == T_SeqScan || path->pathtype == T_BitmapHeapScan);
    }
}

Division divide(const PlannedStmt* statement, Plan* plan) {
    Divider divider(statement);
    return divider.accepts(plan, true) ? divider.division() : Division{};
}

// A path with a Gather is not parallel safe. So the planner keeps the best safe path too, even if it costs
// more.
Path* without_gather(const RelOptInfo* relation, Path* path) {
    if (path->parallel_safe) return path;
    const double bearable = path->total_cost * (max_parallel_workers_per_gather + 1);
    for (Path* other : members<Path>(relation->pathlist)) {
        if (other->parallel_safe && other->total_cost <= bearable && looks_divisible(other)) return other;
    }
    return path;
}

void for_each_state(PlanState* top, FunctionRef<void(PlanState*)> visit) {
    visit(top);
    auto descend = [&](PlanState* child) {
        for_each_state(child, visit);
        return false;
    };
    planstate_tree_walker(top, as_walker<PlanState>(descend), &descend);
}

}  // namespace shoal::pg
