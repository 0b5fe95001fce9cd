// Times and lengths of time as the window functions take them.
//
// An argument of type timestamptz may be given a date or a timestamp. The server would cast that in the
// session's zone, where two midnights in a row can be 25 hours apart. So it is taken as written instead.
#pragma once

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// Removes those casts from the query's calls of our window functions. It calls the server without a guard.
void keep_times_as_written(PlannerInfo* root);

// Returns true if one of a WindowSite's written arguments has lost its cast in that way.
bool is_written_time(Node* argument);

// Returns the moment at which the session's clocks show such a time. It calls the server.
TimestampTz in_session_zone(Timestamp time);

// Returns the length as extract(epoch FROM ...) gives it, cut to the range of int64.
int64 interval_microseconds(Datum interval);

}  // namespace shoal::pg
