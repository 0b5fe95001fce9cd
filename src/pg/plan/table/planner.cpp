#include "pg/plan/table/planner.hpp"

#include <algorithm>

#include "pg/input/table.hpp"
#include "pg/input/table_query.hpp"
#include "pg/plan/share/planner.hpp"
#include "pg/plan/table_function.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
}

namespace shoal::pg {
namespace {

// Returns the call, or null unless the entry is a plain call of one of our table functions.
FuncExpr* our_call(const RangeTblEntry* entry) {
    if (entry->funcordinality || list_length(entry->functions) != 1) return nullptr;
    Node* call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;
    if (!IsA(call, FuncExpr) || contain_subplans(call)) return nullptr;
    return Registered<TableVariant>::find(castNode(FuncExpr, call)->funcid) != nullptr
               ? castNode(FuncExpr, call)
               : nullptr;
}

List* own_columns(const RelOptInfo* relation, List* expressions) {
    List* columns = NIL;
    for (Var* column : members<Var>(pull_var_clause(node_cast(expressions), PVC_RECURSE_PLACEHOLDERS))) {
        if (static_cast<::Index>(column->varno) == relation->relid) columns = lappend(columns, column);
    }
    return columns;
}

bool uses_whole_row(const RelOptInfo* relation) {
    List* expressions = list_copy(relation->reltarget->exprs);
    for (const List* conditions : {relation->baserestrictinfo, relation->joininfo}) {
        for (RestrictInfo* condition : members<RestrictInfo>(conditions))
            expressions = lappend(expressions, condition->clause);
    }
    return std::ranges::any_of(members<Var>(own_columns(relation, expressions)),
                               [](const Var* column) { return column->varattno <= 0; });
}

Plan* make_plan(PlannerInfo* root, RelOptInfo* relation, CustomPath* path, List* targets, List* conditions,
                List* /*children*/) {
    const FuncExpr* call = linitial_node(FuncExpr, path->custom_private);
    // The server finds no dependencies in custom_private.
    record_plan_function_dependency(root, call->funcid);
    List* filters = extract_actual_clauses(conditions, false);
    List* used = own_columns(relation, list_concat_copy(path->path.pathtarget->exprs, filters));
    // The plan has no scanrelid, or the executor would try to open the function as a table.
    CustomScan* scan = plan_over(NIL, path, targets, used, table_scan_methods);
    scan->scan.plan.qual = filters;
    scan->custom_exprs = call->args;
    scan->custom_private = path->custom_private;
    return &scan->scan.plan;
}

const CustomPathMethods path_methods{"ShoalTable", make_plan, nullptr};

}  // namespace

void replace_function_paths(PlannerInfo* root, RelOptInfo* relation, const RangeTblEntry* entry) {
    // UPDATE, DELETE and FOR UPDATE recheck rows in a way that only the server's own scans take part in.
    if (root->rowMarks != NIL || IS_DUMMY_REL(relation)) return;
    FuncExpr* call = our_call(entry);
    if (call == nullptr || uses_whole_row(relation)) return;
    for (int i = 0; i < list_length(relation->pathlist); ++i) {
        const auto* function_scan = static_cast<const Path*>(list_nth(relation->pathlist, i));
        if (function_scan->pathtype != T_FunctionScan) continue;
        CustomPath* path = makeNode(CustomPath);
        path->path = *function_scan;
        path->path.type = T_CustomPath;
        path->path.pathtype = T_CustomScan;
        path->path.parallel_safe = false;
        path->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
        path->custom_private = lappend(NIL, call);
        path->methods = &path_methods;
        lfirst(list_nth_cell(relation->pathlist, i)) = path;
    }
    const auto* cheapest = static_cast<const CustomPath*>(linitial(relation->pathlist));
    if (IsA(cheapest, CustomPath) && cheapest->methods == &path_methods)
        add_shared_table_path(root, relation);
}

bool estimate_result_rows(SupportRequestRows* request) {
    const TableVariant* variant = server([&] { return Registered<TableVariant>::find(request->funcid); });
    if (variant == nullptr || request->root == nullptr || !IsA(request->node, FuncExpr)) return false;
    bool is_known = true;
    const auto constant_at = [&](int position) {
        return server([&] {
            auto* argument = static_cast<Node*>(list_nth(castNode(FuncExpr, request->node)->args, position));
            Node* value = estimate_expression_value(request->root, argument);
            if (!IsA(value, Const)) return null_datum;
            return NullableDatum{castNode(Const, value)->constvalue, castNode(Const, value)->constisnull};
        });
    };
    const auto table_rows = [&](int position) {
        const NullableDatum named = constant_at(position);
        const Oid table = named.isnull ? InvalidOid : DatumGetObjectId(named.value);
        is_known = try_lock_table(table) && is_known;
        return is_known ? estimate_table_rows(table) : 0;
    };
    request->rows = std::max(variant->function->estimate_rows(table_rows), 1.0);
    if (const auto position = variant->function->factor_argument) {
        const NullableDatum factor = constant_at(*position);
        if (!factor.isnull) request->rows *= std::max(DatumGetInt32(factor.value), 1);
    }
    return is_known;
}

}  // namespace shoal::pg
