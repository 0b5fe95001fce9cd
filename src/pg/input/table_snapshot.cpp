#include "pg/input/table_snapshot.hpp"

#include "pg/server/guard.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "catalog/pg_inherits.h"
#include "utils/snapmgr.h"
}

namespace shoal::pg {
namespace {

// The functions in this namespace call the server without a guard.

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

}  // namespace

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

}  // namespace shoal::pg
