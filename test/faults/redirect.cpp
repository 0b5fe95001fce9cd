// A planner hook that treats tables as Citus does. A table named NAME_shell has an empty heap of its own, and
// any query of it is planned on NAME_shard instead. An aggregate over such a table is refused, since Citus
// would run it on the workers.
#include <cstring>

#include "pg/server/nodes.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "optimizer/planner.h"

PG_MODULE_MAGIC;
}

namespace {

using shoal::pg::members;

PlannedStmt* plan_on_shards(Query* query, const char* text, int options, ParamListInfo parameters) {
    for (RangeTblEntry* entry : members<RangeTblEntry>(query->rtable)) {
        char* name = entry->rtekind == RTE_RELATION ? get_rel_name(entry->relid) : nullptr;
        char* suffix = name != nullptr ? std::strstr(name, "_shell") : nullptr;
        if (suffix == nullptr) continue;
        if (query->hasAggs) elog(ERROR, "an aggregate was sent to the shards");
        *suffix = '\0';
        entry->relid =
            RangeVarGetRelid(makeRangeVar(nullptr, psprintf("%s_shard", name), -1), AccessShareLock, false);
#if PG_VERSION_NUM >= 160000
        list_nth_node(RTEPermissionInfo, query->rteperminfos, entry->perminfoindex - 1)->relid = entry->relid;
#endif
    }
    return standard_planner(query, text, options, parameters);
}

}  // namespace

extern "C" PGDLLEXPORT void _PG_init() {  // NOLINT(bugprone-reserved-identifier)
    planner_hook = plan_on_shards;
}
