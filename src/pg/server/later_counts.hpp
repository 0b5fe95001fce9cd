// A function may run once for each of a million partitions. A NOTICE with a count cannot be raised for each
// of them, and one for the first alone would hide the rest.
#pragma once

#include <cstddef>

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// Returns false the first time that a call site has a count on this topic, so that the caller reports it.
// Later counts are summed, and one NOTICE reports the sum when the query ends. `topic` must be a literal.
bool add_to_later_count(FmgrInfo* call_site, const char* topic, std::size_t count);

}  // namespace shoal::pg
