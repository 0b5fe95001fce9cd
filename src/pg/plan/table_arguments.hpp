// The planner cannot see that a function reads the tables that its arguments of type regclass name.
#pragma once

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// Throws if an argument seems to name a WITH query. Marks the statement if reading a table may be unsafe in
// parallel mode, as it is for a view that calls an ordinary PL/pgSQL function. Either parameter may be null.
void inspect_table_arguments(PlannerInfo* root, Node* call);

// Keeps a marked statement out of parallel mode, so that each Gather runs without workers. The planner may
// have made those before it met the call.
void withdraw_unsafe_parallelism(PlannedStmt* statement);

}  // namespace shoal::pg
