// Recognises plans that only scan heap tables, and reads their rows with the heap reader.
//
// The decision is made on the finished plan and never on the catalog. Views, row security and other
// extensions all change what a SELECT reads: under Citus or TimescaleDB, a table's own heap is empty.
#pragma once

#include "pg/input/scanning/heap_reader.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace shoal::pg {

// Returns true if every row of the plan is a row of a heap table, and every column is stored there.
bool is_plain_scan(PlanState* plan);

// Appends the rows of such a plan in its own order, without running it. Calls `progress` now and then.
void read_plain_scan(PlanState* plan, ColumnSet& rows, ReadProgress progress);

}  // namespace shoal::pg
