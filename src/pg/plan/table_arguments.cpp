#include "pg/plan/table_arguments.hpp"

#include <cstring>
#include <string_view>

#include "pg/input/table.hpp"
#include "pg/input/table_query.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "tcop/tcopprot.h"
}

namespace shoal::pg {
namespace {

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
