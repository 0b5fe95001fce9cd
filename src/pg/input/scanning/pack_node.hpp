// ShoalPack runs a divided plan in one process, and returns its rows as batches. It returns NULL when the
// leader must read alone after all: the order of the rows has been lost, or one of them is too large.
#pragma once

#include "pg/server/postgres.hpp"

namespace shoal::pg {

extern const CustomScanMethods pack_scan_methods;

// Returns a Gather over ShoalPack over the plan. `packings` lists a Packing for each column.
// This calls the server without a guard.
Gather* gather_batches(Plan* divided, List* packings);

}  // namespace shoal::pg
