#include "pg/plan/table/planner.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "pg/input/table.hpp"
#include "pg/input/table_query.hpp"
#include "pg/plan/share/planner.hpp"
#include "pg/plan/table_function.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "tcop/tcopprot.h"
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

// The mark is a dependency on no relation, because a plan has no field for an extension's notes.
constexpr Oid unsafe_mark = InvalidOid;

// The functions down to shadowing_query() call the server without a guard.

bool contains(Node* node, const Const* table) {
    if (node == nullptr) return false;
    if (IsA(node, Const)) return equal(node, table) && castNode(Const, node)->location == table->location;
    return any_child(node, [&](Node* child) { return contains(child, table); });
}

// A constant keeps its place in the client's text, but not its spelling.
bool is_written_with_schema(const Const* table) {
    const std::string_view text = debug_query_string != nullptr ? debug_query_string : "";
    const auto start = static_cast<std::size_t>(table->location);
    if (start >= text.size() || text[start] != '\'') return false;
    return text.find('.', start) < text.find('\'', start + 1);
}

// Returns the name of the WITH query that the table's name would mean in a FROM clause, or null.
const char* shadowing_query(const PlannerInfo* root, const Const* table) {
    const Oid relation = DatumGetObjectId(table->constvalue);
    for (; root != nullptr; root = root->parent_root) {
        for (const CommonTableExpr* query : members<CommonTableExpr>(root->parse->cteList)) {
            // A WITH query sees only those before it.
            if (contains(query->ctequery, table)) break;
            // A constant without a place may come from a view, to which the outer statement's names mean
            // nothing.
            if (std::strcmp(query->ctename, get_rel_name(relation)) == 0 && RelationIsVisible(relation) &&
                !is_written_with_schema(table) && (table->location >= 0 || query->cterefcount == 0))
                return query->ctename;
        }
    }
    return nullptr;
}

void check_not_shadowed(const PlannerInfo* root, const Const* table) {
    const char* name = server([&] { return shadowing_query(root, table); });
    if (name == nullptr) return;
    throw Error(sqlstate::feature_not_supported,
                concat("the WITH query \"", name, "\" cannot be passed as a table"),
                "Make it a view or a temporary table, and pass that. To pass the table of the same name, "
                "rename the WITH query.");
}

bool is_unsafe_to_read(PlannerInfo* root, Oid relation) {
    return server([&] {
        Query* query = expanded_query(relation);
        root->glob->dependsOnRole |= query->hasRowSecurity;
        return max_parallel_hazard(query) == PROPARALLEL_UNSAFE;
    });
}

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

void inspect_table_arguments(PlannerInfo* root, Node* call) {
    if (root == nullptr || call == nullptr) return;
    const List* arguments =
        IsA(call, WindowFunc) ? castNode(WindowFunc, call)->args : castNode(FuncExpr, call)->args;
    for (Node* argument : members<Node>(arguments)) {
        if (server([&] { return exprType(argument); }) != REGCLASSOID) continue;
        const auto* table =
            node_cast<Const>(server([&] { return estimate_expression_value(root, argument); }));
        const bool is_known = IsA(table, Const);
        if (is_known && (table->constisnull || !try_lock_table(DatumGetObjectId(table->constvalue))))
            continue;
        if (is_known) check_not_shadowed(root, table);
        PlannerGlobal* statement = root->glob;
        if (!statement->parallelModeOK ||
            (is_known && !is_unsafe_to_read(root, DatumGetObjectId(table->constvalue))))
            continue;
        statement->parallelModeOK = false;
        server([&] { statement->relationOids = lappend_oid(statement->relationOids, unsafe_mark); });
    }
}

void withdraw_unsafe_parallelism(PlannedStmt* statement) {
    if (statement->parallelModeNeeded && list_member_oid(statement->relationOids, unsafe_mark))
        statement->parallelModeNeeded = false;
}

}  // namespace shoal::pg
