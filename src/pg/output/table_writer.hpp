// The server writes the rows of CREATE TABLE AS and of materialized views one at a time, with a lock and a
// WAL record for each. This writes them in batches, as COPY does. Such a table is new, so it has no trigger,
// constraint or index.
#pragma once

#include "pg/server/postgres.hpp"

namespace shoal::pg {

bool fills_new_table(const DestReceiver* receiver);

// Returns a receiver to use instead, which lasts as long as `memory`. The server's own still creates the
// table and finishes it.
DestReceiver* write_in_batches(DestReceiver* receiver, MemoryContext memory);

}  // namespace shoal::pg
