// A date or a timestamp without time zone becomes a timestamptz in the session's zone. If that zone changes
// its clocks, two midnights in a row can be 23 or 25 hours apart, which an eps_time of one day does not allow
// for.
#pragma once

#include <cstdint>
#include <span>

#include "pg/server/call.hpp"

namespace shoal::pg {

// Returns true if the expression contains a cast to timestamptz from a date or a timestamp without time zone.
bool is_cast_from_local_time(Expr* ts);

// Raises a NOTICE if the session's zone changes its clocks at any time after the earliest of these times.
void notice_clock_changes(Call& call, std::span<const std::int64_t> times);

}  // namespace shoal::pg
