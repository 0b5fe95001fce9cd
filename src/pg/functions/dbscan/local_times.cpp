#include "pg/functions/dbscan/local_times.hpp"

#include <algorithm>

#include "pg/server/nodes.hpp"

extern "C" {
#include "pgtime.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"
}

namespace shoal::pg {
namespace {

bool contains_cast(Node* node) {
    if (node == nullptr) return false;
    if (IsA(node, FuncExpr)) {
        const Oid function = castNode(FuncExpr, node)->funcid;
        if (function == F_TIMESTAMPTZ_DATE || function == F_TIMESTAMPTZ_TIMESTAMP) return true;
    }
    return any_child(node, [](Node* child) { return contains_cast(child); });
}

bool clocks_change_after(TimestampTz time) {
    pg_time_t from = timestamptz_to_time_t(time);
    long offset_before = 0;
    long offset_after = 0;
    int is_summer_time = 0;
    // Some transitions change only the zone's abbreviation.
    for (pg_time_t transition = 0;
         pg_next_dst_boundary(&from, &offset_before, &is_summer_time, &transition, &offset_after,
                              &is_summer_time, session_timezone) == 1;
         from = transition) {
        if (offset_before != offset_after) return true;
    }
    return false;
}

}  // namespace

bool is_cast_from_local_time(Expr* ts) {
    return server([&] { return contains_cast(node_cast(ts)); });
}

void notice_clock_changes(Call& call, std::span<const std::int64_t> times) {
    TimestampTz earliest = DT_NOEND;
    for (const TimestampTz time : times) {
        if (!TIMESTAMP_NOT_FINITE(time)) earliest = std::min(earliest, time);
    }
    if (TIMESTAMP_NOT_FINITE(earliest) || !clocks_change_after(earliest)) return;
    call.notice_once("ts in local time",
                     concat("ts is read in the time zone ", pg_get_timezone_name(session_timezone),
                            ", where a day is not always 24 hours long"),
                     "To count every day as 24 hours, write ts => x::timestamp AT TIME ZONE 'UTC'.");
}

}  // namespace shoal::pg
