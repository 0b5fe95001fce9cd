// A function gets its statement's snapshot, which may be older than the tables that it is to read. TRUNCATE
// and the forms of ALTER TABLE that rewrite a table give it a new file, whose rows an older snapshot cannot
// see.
#pragma once

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// Returns the statement's snapshot. If the statement itself has made one of the plan's tables, it returns a
// copy that also sees the statement's work so far. Throws if another session has replaced one.
Snapshot snapshot_for(const PlannedStmt* plan);

}  // namespace shoal::pg
