#include "pg/input/table_query.hpp"

#include <exception>

#include "pg/input/scanning/divisible_plan.hpp"
#include "pg/input/scanning/worker_reader.hpp"
#include "pg/input/table.hpp"
#include "pg/server/guard.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"
#include "pg/server/timings.hpp"

extern "C" {
#include "catalog/pg_inherits.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
}

namespace shoal::pg {
namespace {

// The functions down to with_own_commands() call the server without a guard.

// Returns true if a row that the snapshot sees under this key satisfies the test. The key is the index's
// first.
template <class Row, class Test>
bool any_catalog_row(Snapshot snapshot, Oid catalog, Oid index, AttrNumber column, Oid key,
                     const Test& test) {
    ScanKeyData equals;
    ScanKeyInit(&equals, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(key));
    Relation opened = table_open(catalog, AccessShareLock);
    SysScanDesc scan = systable_beginscan(opened, index, true, snapshot, 1, &equals);
    HeapTuple row = systable_getnext(scan);
    while (row != nullptr && !test(*reinterpret_cast<const Row*>(GETSTRUCT(row))))
        row = systable_getnext(scan);
    systable_endscan(scan);
    table_close(opened, AccessShareLock);
    return row != nullptr;
}

template <class Test>
bool sees_table(Snapshot snapshot, Oid relation, const Test& test) {
    return any_catalog_row<FormData_pg_class>(snapshot, RelationRelationId, ClassOidIndexId,
                                              Anum_pg_class_oid, relation, test);
}

bool sees_file_of(Snapshot snapshot, Oid relation) {
    Relation table = table_open(relation, AccessShareLock);
    const bool has_file = RELKIND_HAS_STORAGE(table->rd_rel->relkind);
    const Oid file = table->rd_rel->relfilenode;
    table_close(table, NoLock);
    return !has_file || sees_table(snapshot, relation,
                                   [&](const FormData_pg_class& row) { return row.relfilenode == file; });
}

// A new partition holds only rows that are too new for the snapshot, unless it has taken the place of
// another.
bool is_added_partition(Snapshot snapshot, const PlannedStmt* plan, ::Index position, Oid relation) {
    if (sees_table(snapshot, relation, [](const FormData_pg_class& /*row*/) { return true; })) return false;
    for (const AppendRelInfo* link : members<AppendRelInfo>(plan->appendRelations)) {
        if (link->child_relid != position || link->parent_reloid == InvalidOid) continue;
        return !any_catalog_row<FormData_pg_inherits>(
            snapshot, InheritsRelationId, InheritsParentIndexId, Anum_pg_inherits_inhparent,
            link->parent_reloid,
            [](const FormData_pg_inherits& row) { return !has_superclass(row.inhrelid); });
    }
    return false;
}

// The copy shares its arrays with the original.
Snapshot with_own_commands(Snapshot snapshot) {
    auto* copy = palloc_object(SnapshotData);
    *copy = *snapshot;
    copy->curcid = GetCurrentCommandId(false);
    copy->copied = false;  // PushActiveSnapshot() then makes a copy of its own.
    return copy;
}

// A function gets its statement's snapshot, which may be older than the tables that it is to read. TRUNCATE
// and the forms of ALTER TABLE that rewrite a table give it a new file, whose rows an older snapshot cannot
// see. If the statement itself has done that, this returns a copy that also sees the statement's work so far.
// If another session has, it throws.
Snapshot snapshot_for(const PlannedStmt* plan) {
    constexpr SqlState serialization_failure{"40001"};
    Snapshot statement = GetActiveSnapshot();
    Snapshot latest = server([&] { return with_own_commands(statement); });
    Snapshot chosen = statement;
    ::Index position = 0;
    for (const RangeTblEntry* entry : members<RangeTblEntry>(plan->rtable)) {
        ++position;
        if (entry->rtekind != RTE_RELATION || server([&] { return sees_file_of(statement, entry->relid); }))
            continue;
        if (server([&] { return sees_file_of(latest, entry->relid); })) {
            chosen = latest;
            continue;
        }
        // Under READ COMMITTED, a SELECT would take its snapshot once it had its locks. Under the higher
        // levels, it would have the same old one.
        if (IsolationUsesXactSnapshot() ||
            server([&] { return is_added_partition(statement, plan, position, entry->relid); }))
            continue;
        const char* name = server([&] { return get_rel_name(entry->relid); });
        throw Error(
            serialization_failure,
            concat("table \"", name, "\" was created, truncated or rewritten after the statement began"),
            "Run the statement again.");
    }
    return chosen;
}

// The functions down to plan_query() call the server without a guard.

Query* build_query(Oid relation, List* expressions, const RowFilter& filter = {}) {
    ParseState* parser = make_parsestate(nullptr);
    Relation table = table_open(relation, AccessShareLock);
    ParseNamespaceItem* item =
        addRangeTableEntryForRelation(parser, table, AccessShareLock, nullptr, true, true);
    addNSItemToQuery(parser, item, true, true, true);
    table_close(table, NoLock);

    Query* query = makeNode(Query);
    query->commandType = CMD_SELECT;
    query->canSetTag = true;
    query->rtable = parser->p_rtable;
#if PG_VERSION_NUM >= 160000
    query->rteperminfos = parser->p_rteperminfos;
#endif
    query->jointree = makeFromExpr(parser->p_joinlist, static_cast<Node*>(copyObjectImpl(filter.where)));
    if (filter.takes_one_row) {
        query->limitCount =
            node_cast(makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(1), false, true));
        query->limitOption = LIMIT_OPTION_COUNT;
    }
    for (Expr* expression : members<Expr>(expressions)) {
        const int number = list_length(query->targetList) + 1;
        query->targetList =
            lappend(query->targetList, makeTargetEntry(static_cast<Expr*>(copyObjectImpl(expression)), number,
                                                       psprintf("c%d", number), false));
    }
    for (Var* column : members<Var>(pull_var_clause(node_cast(query->targetList), 0)))
        markVarForSelectPriv(parser, column);
    assign_query_collations(parser, query);
    return query;
}

struct PlannedQuery {
    PlannedStmt* plan;
    const char* text;  // Logs and other extensions see this.
};

PlannedQuery plan_query(Oid relation, List* expressions, const RowFilter& filter, int options) {
    Query* query = build_query(relation, expressions, filter);
    const char* text = pg_get_querydef(static_cast<Query*>(copyObjectImpl(query)), false);
    return {pg_plan_query(linitial_node(Query, QueryRewrite(query)), text, options, nullptr), text};
}

// The planner's workers serve only where those of WorkerReader cannot, as for a view that aggregates.
PlannedQuery plan_reading(Oid relation, List* expressions, const RowFilter& filter) {
    const PlannedQuery best = plan_query(relation, expressions, filter, CURSOR_OPT_PARALLEL_OK);
    if (!best.plan->parallelModeNeeded) return best;
    const PlannedQuery serial = plan_query(relation, expressions, filter, 0);
    return divide(serial.plan, serial.plan->planTree).scans != NIL ? serial : best;
}

// Returns the Error that the body throws, or null.
std::exception_ptr failure_of(FunctionRef<void()> body) {
    try {
        body();
        return nullptr;
    } catch (const Error&) {
        return std::current_exception();
    }
}

ColumnSet read_with_executor(Call& call, QueryDesc* query) {
    call.note_reader(Reader::executor);
    ColumnSet rows(query->tupDesc, Column::Toast::expand);
    const double expected_rows = query->plannedstmt->planTree->plan_rows;
    std::exception_ptr failure;
    run_query(ExecutorRun, query, [&](const TupleTableSlot* row) {
        failure = failure_of([&] {
            check_row_count(rows.rows() + 1);
            rows.reserve(rows.rows() + 1, expected_rows);
            rows.push_back(row);
        });
        return failure == nullptr;
    });
    if (failure) std::rethrow_exception(failure);
    for (std::size_t i = 0; i < rows.width(); ++i) rows[i].fetch_external(call);
    return rows;
}

std::optional<ColumnSet> read_with_workers(Call& call, QueryDesc* query) {
    WorkerReader workers(query->planstate);
    if (!workers.pays()) return std::nullopt;
    const std::vector packings(query->tupDesc->natts, Packing::expanded);
    return workers.read(call, packings, host_budget().limit(), [](const ReadProgress& /*progress*/) {});
}

}  // namespace

QueryEstimate estimate_query(Oid relation, const RowFilter& filter) {
    const ScratchContext scratch;
    const PlannedStmt* statement = server([&] { return plan_query(relation, NIL, filter, 0).plan; });
    double rows = 0;
    double pages = 0;
    for (const RangeTblEntry* entry : members<RangeTblEntry>(statement->rtable)) {
        // A parent that has rows of its own is listed again among its children.
        if (entry->rtekind != RTE_RELATION || !RELKIND_HAS_TABLE_AM(entry->relkind) || entry->inh) continue;
        const TableSize size = server([&] { return size_of_table(entry->relid); });
        rows += size.rows;
        pages += size.pages + size.toast_pages;
    }
    return {statement->planTree->plan_rows, statement->planTree->total_cost,
            pages * BLCKSZ / std::max(rows, 1.0),
            seconds_per::start_of_workers + pages * seconds_per::heap_page};
}

Query* expanded_query(Oid relation) {
    return linitial_node(Query, QueryRewrite(build_query(relation, NIL)));
}

ColumnSet select_from(Call& call, Oid relation, List* expressions, const RowFilter& filter) {
    // Like SPI's memory, this outlives an error, so that the abort can still shut down parallel workers.
    MemoryContext memory = new_context(CurTransactionContext, "pg_shoal query");
    MemoryContext caller = CurrentMemoryContext;
    const ContextSwitch in_query(memory);
    const PlannedQuery planned = server([&] { return plan_reading(relation, expressions, filter); });
    Snapshot snapshot = snapshot_for(planned.plan);

    QueryDesc* query = server([&] {
        // Parallel workers and the functions that the query calls take the active snapshot.
        PushActiveSnapshot(snapshot);
        QueryDesc* started = CreateQueryDesc(planned.plan, planned.text, GetActiveSnapshot(), InvalidSnapshot,
                                             None_Receiver, nullptr, nullptr, 0);
        ExecutorStart(started, 0);
        return started;
    });
    std::optional<ColumnSet> rows;
    const std::exception_ptr failure = failure_of([&] {
        rows = read_with_workers(call, query);
        if (!rows) rows = read_with_executor(call, query);
    });
    server([&] {
        ExecutorFinish(query);
        ExecutorEnd(query);
        FreeQueryDesc(query);
        PopActiveSnapshot();
        MemoryContextSwitchTo(caller);
        MemoryContextDelete(memory);
    });
    if (failure) std::rethrow_exception(failure);
    return std::move(rows).value();
}

}  // namespace shoal::pg
