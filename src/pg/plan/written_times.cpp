#include "pg/plan/written_times.hpp"

#include <algorithm>

#include "pg/plan/window_function.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

Node* without_zone(Node* argument) {
    if (!IsA(argument, FuncExpr)) return argument;
    const FuncExpr* cast = castNode(FuncExpr, argument);
    const bool is_date = cast->funcid == F_TIMESTAMPTZ_DATE;
    if (cast->funcformat != COERCE_IMPLICIT_CAST || (!is_date && cast->funcid != F_TIMESTAMPTZ_TIMESTAMP))
        return argument;
    auto* time = static_cast<Expr*>(linitial(cast->args));
    if (is_date) {
        time = node_cast<Expr>(makeFuncExpr(F_TIMESTAMP_DATE, TIMESTAMPOID, cast->args, InvalidOid,
                                            InvalidOid, COERCE_IMPLICIT_CAST));
    }
    return node_cast(makeRelabelType(time, TIMESTAMPTZOID, -1, InvalidOid, COERCE_IMPLICIT_CAST));
}

// The planner's targets share their nodes with the query's target list, so these are changed in place.
bool remove_casts(Node* node) {
    if (node == nullptr) return false;
    if (!IsA(node, WindowFunc)) return any_child(node, [](Node* child) { return remove_casts(child); });
    const WindowFunc* function = castNode(WindowFunc, node);
    if (Registered<MakeWindowFunction>::find(function->winfnoid) == nullptr) return false;
    for (int i = 0; i < list_length(function->args); ++i) {
        void*& argument = lfirst(list_nth_cell(function->args, i));
        argument = without_zone(static_cast<Node*>(argument));
    }
    return false;
}

}  // namespace

void keep_times_as_written(PlannerInfo* root) {
    remove_casts(node_cast(root->processed_tlist));
}

bool is_written_time(Node* argument) {
    return IsA(argument, RelabelType) && server([&] {
               return getBaseType(exprType(node_cast(castNode(RelabelType, argument)->arg))) == TIMESTAMPOID;
           });
}

TimestampTz in_session_zone(Timestamp time) {
    return server([&] {
        return DatumGetTimestampTz(DirectFunctionCall1(timestamp_timestamptz, TimestampGetDatum(time)));
    });
}

int64 interval_microseconds(Datum interval) {
    const Interval& parts = *DatumGetIntervalP(interval);
    // A year has 365.25 days, and each further month 30.
    const int128 quarter_days = int128{parts.month / MONTHS_PER_YEAR} * 1461 +
                                4 * (int128{parts.month % MONTHS_PER_YEAR} * DAYS_PER_MONTH + parts.day);
    return static_cast<int64>(
        std::clamp<int128>(quarter_days * (USECS_PER_DAY / 4) + parts.time, PG_INT64_MIN, PG_INT64_MAX));
}

}  // namespace shoal::pg
