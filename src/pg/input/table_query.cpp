#include "pg/input/table_query.hpp"

#include "pg/input/scanning/plain_scan.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
}

namespace shoal::pg {
namespace {

// The functions down to was_replaced_after() call the server without a guard.

Query* build_query(Oid relation, List* expressions) {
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
    query->jointree = makeFromExpr(parser->p_joinlist, nullptr);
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

PlannedQuery plan_query(Oid relation, List* expressions, int options) {
    Query* query = build_query(relation, expressions);
    const char* text = pg_get_querydef(static_cast<Query*>(copyObjectImpl(query)), false);
    return {pg_plan_query(linitial_node(Query, QueryRewrite(query)), text, options, nullptr), text};
}

// TRUNCATE and the forms of ALTER TABLE that rewrite a table give it a new file, whose rows an older snapshot
// cannot see.
bool was_replaced_after(Snapshot snapshot, Oid relation) {
    Relation table = table_open(relation, AccessShareLock);
    const bool has_file = RELKIND_HAS_STORAGE(table->rd_rel->relkind);
    const Oid file = table->rd_rel->relfilenode;
    table_close(table, NoLock);
    if (!has_file) return false;

    ScanKeyData by_oid;
    ScanKeyInit(&by_oid, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relation));
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, ClassOidIndexId, true, snapshot, 1, &by_oid);
    HeapTuple entry = systable_getnext(scan);
    const bool is_same =
        entry != nullptr && reinterpret_cast<Form_pg_class>(GETSTRUCT(entry))->relfilenode == file;
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return !is_same;
}

// Under READ COMMITTED, a SELECT takes its snapshot only once it has its locks. A function gets the
// statement's snapshot, which may be older than its locks. Under the higher levels, a SELECT has the same old
// snapshot.
void check_not_replaced(const PlannedStmt* plan, Snapshot snapshot) {
    constexpr SqlState serialization_failure{"40001"};
    if (IsolationUsesXactSnapshot()) return;
    for (const RangeTblEntry* entry : members<RangeTblEntry>(plan->rtable)) {
        if (entry->rtekind != RTE_RELATION ||
            !server([&] { return was_replaced_after(snapshot, entry->relid); }))
            continue;
        const char* name = server([&] { return get_rel_name(entry->relid); });
        throw Error(
            serialization_failure,
            concat("table \"", name, "\" was created, truncated or rewritten after the statement began"),
            "Run the statement again.");
    }
}

// Receives the executor's rows.
struct RowCollector {
    static bool receive(TupleTableSlot* slot, DestReceiver* self) {
        slot_getallattrs(slot);
        const auto* collector = reinterpret_cast<RowCollector*>(self);
        ColumnSet& rows = *collector->rows;
        entry([&] {
            check_row_count(rows.rows() + 1);
            rows.reserve(rows.rows() + 1, collector->expected_rows);
            rows.push_back(slot);
        });
        return true;
    }

    DestReceiver receiver{receive, [](DestReceiver*, int, TupleDesc) {}, [](DestReceiver*) {},
                          [](DestReceiver*) {}, DestNone};
    ColumnSet* rows = nullptr;
    std::size_t expected_rows = 0;
};

}  // namespace

double estimate_table_rows(Oid relation) {
    const ScratchContext scratch;
    return server([&] { return plan_query(relation, NIL, 0).plan->planTree->plan_rows; });
}

ColumnSet select_from(Call& call, Oid relation, List* expressions) {
    // Like SPI's memory, this outlives an error, so that the abort can still shut down parallel workers.
    MemoryContext memory = server([] {
        return AllocSetContextCreateInternal(CurTransactionContext, "pg_shoal query", ALLOCSET_DEFAULT_SIZES);
    });
    const ContextSwitch in_query(memory);
    Snapshot snapshot = GetActiveSnapshot();
    const PlannedQuery planned =
        server([&] { return plan_query(relation, expressions, CURSOR_OPT_PARALLEL_OK); });
    check_not_replaced(planned.plan, snapshot);

    RowCollector collector;
    QueryDesc* query = server([&] {
        QueryDesc* started = CreateQueryDesc(planned.plan, planned.text, snapshot, InvalidSnapshot,
                                             &collector.receiver, nullptr, nullptr, 0);
        ExecutorStart(started, 0);
        return started;
    });
    ColumnSet rows(query->tupDesc, Column::Toast::expand);
    collector.rows = &rows;
    collector.expected_rows =
        static_cast<std::size_t>(std::min<double>(planned.plan->planTree->plan_rows, max_rows));
    if (is_plain_scan(query->planstate)) {
        call.note_reader(Reader::threads);
        read_plain_scan(query->planstate, rows, [](std::size_t /*expected_rows*/) {});
    } else {
        call.note_reader(Reader::executor);
#if PG_VERSION_NUM >= 180000
        server([&] { ExecutorRun(query, ForwardScanDirection, 0); });
#else
        server([&] { ExecutorRun(query, ForwardScanDirection, 0, true); });
#endif
    }
    for (std::size_t i = 0; i < rows.width(); ++i) rows[i].fetch_external(call);
    server([&] {
        ExecutorFinish(query);
        ExecutorEnd(query);
        FreeQueryDesc(query);
        MemoryContextSwitchTo(in_query.outer());
        MemoryContextDelete(memory);
    });
    return rows;
}

}  // namespace shoal::pg
