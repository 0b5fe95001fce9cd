#include "pg/functions/points/options.hpp"

extern "C" {
#include "utils/timestamp.h"
}

namespace shoal::pg {

double read_distance(NullableDatum argument, std::string_view name) {
    const double distance = DatumGetFloat8(required(argument, name));
    if (distance >= 0) return distance;
    throw Error(sqlstate::invalid_parameter_value, concat(name, " must be 0 or more, not ", distance));
}

double read_eps(NullableDatum argument) {
    return read_distance(argument, "eps");
}

Index read_min_points(NullableDatum argument) {
    return read_count(argument, "minpoints", 0);
}

Index read_k(NullableDatum argument) {
    return read_count(argument, "k", 1);
}

dbscan::Metric read_metric(NullableDatum argument) {
    return static_cast<dbscan::Metric>(
        choose("metric", text_view(required(argument, "metric")), dbscan::metric_names));
}

EpsTime read_eps_time(NullableDatum argument) {
    if (argument.isnull) return std::nullopt;
    const Interval* interval = DatumGetIntervalP(argument.value);
    const int128 days = int128{interval->month} * DAYS_PER_MONTH + interval->day;
    const int128 microseconds = days * USECS_PER_DAY + interval->time;
    if (microseconds >= 0)
        return std::chrono::microseconds(static_cast<int64>(Min(microseconds, PG_INT64_MAX)));
    throw Error(sqlstate::invalid_parameter_value,
                concat("eps_time must be 0 or more, not ", value_text(argument, INTERVALOID)));
}

Error metric_is_for_vectors() {
    return {sqlstate::datatype_mismatch, "metric is for vectors, not for geometry or geography",
            "Leave metric out. Geometry is measured in the plane, and geography in metres on the spheroid."};
}

}  // namespace shoal::pg
