#include "pg/functions/points/options.hpp"

#include "pg/plan/written_times.hpp"

namespace shoal::pg {

double read_distance(NullableDatum argument, std::string_view name) {
    return read_number(argument, name, [](double x) { return x >= 0; }, "0 or more");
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

spatial::Metric read_metric(NullableDatum argument) {
    return static_cast<spatial::Metric>(
        choose("metric", text_view(required(argument, "metric")), spatial::metric_names));
}

EpsTime read_eps_time(NullableDatum argument) {
    if (argument.isnull) return std::nullopt;
    if (const int64 length = interval_microseconds(argument.value); length >= 0)
        return std::chrono::microseconds(length);
    throw Error(sqlstate::invalid_parameter_value,
                concat("eps_time must be 0 or more, not ", value_text(argument, INTERVALOID)));
}

Error metric_is_for_vectors() {
    return {sqlstate::datatype_mismatch, "metric is for vectors, not for geometry or geography",
            "Leave metric out. Geometry is measured in the plane, and geography in metres on the spheroid."};
}

}  // namespace shoal::pg
