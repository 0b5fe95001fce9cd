// The arguments that the functions on points share. Each function throws unless the value is allowed.
#pragma once

#include <chrono>
#include <optional>

#include "pg/server/datum.hpp"
#include "spatial/search_cost.hpp"

namespace shoal::pg {

double read_distance(NullableDatum argument, std::string_view name);
double read_eps(NullableDatum argument);
Index read_min_points(NullableDatum argument);
Index read_k(NullableDatum argument);
spatial::Metric read_metric(NullableDatum argument);

// NULL gives no value.
using EpsTime = std::optional<std::chrono::microseconds>;
EpsTime read_eps_time(NullableDatum argument);

// Returns the error for a metric given with a geometry or geography.
Error metric_is_for_vectors();

}  // namespace shoal::pg
