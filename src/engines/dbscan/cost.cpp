// The engine's forecasts of time, with all of its timing constants. They were fitted to the benchmark on one
// CPU thread and on an H100. They steer the choice of a device, and never a result.
#include <algorithm>
#include <cmath>

#include "engines/dbscan/dbscan.hpp"

namespace shoal::dbscan {
namespace {

struct Seconds {
    double cpu;
    double gpu;
};

// Returns the time to compare one element of two vectors in the filter.
Seconds seconds_per_element(Metric metric) {
    return filter_norm(metric) == spatial::Norm::l1 ? Seconds{3.5e-11, 1e-13} : Seconds{1.6e-11, 1e-14};
}

Cost cost_in_tree(const PointsForecast& points) {
    // A search meets about twice as many leaves with each further dimension.
    const double searches = points.rows * std::exp2(points.is_on_spheroid ? 1 : points.dimensions - 2);
    return {.cpu_seconds = 1e-7 * points.rows + 2e-7 * searches,
            .gpu_seconds = 2e-3 + 2.5e-9 * points.rows + 1e-9 * searches,
            .gpu_float8_seconds = 2e-10 * searches,
            .max_threads = points.rows / 2000};
}

Cost cost_in_filter(const PointsForecast& points) {
    const double pairs = points.rows * points.rows / 2;
    const double compared = pairs * (points.dimensions + 16);
    const double elements = points.rows * points.dimensions;
    const Seconds each = seconds_per_element(points.metric);
    return {.cpu_seconds = each.cpu * compared + 2e-8 * elements,
            .gpu_seconds = 2e-3 + each.gpu * compared + 4e-10 * elements,
            .gpu_float8_seconds = 1e-11 * elements,
            .max_threads = pairs / 5e4};
}

Cost cost_of(const Points& points) {
    return estimate(PointsForecast{static_cast<double>(points.rows()), static_cast<double>(points.dimensions),
                                   points.metric, points.spheroid.has_value()});
}

Cost cost_of(const Shapes& shapes) {
    const auto rows = static_cast<double>(shapes.rows());
    const auto vertices = static_cast<double>(shapes.points.size());
    Index largest = 0;
    Index second_largest = 0;
    for (std::size_t row = 0; row < shapes.rows(); ++row) {
        const auto size = static_cast<Index>(shapes.points_of_row(row).size());
        second_largest = std::max(second_largest, std::min(size, largest));
        largest = std::max(largest, size);
    }
    return {.cpu_seconds = 3e-6 * rows + 1e-7 * vertices,
            // One GPU thread walks all of the smaller shape of a pair.
            .gpu_seconds = 8e-3 + 3e-8 * rows + 3e-9 * vertices + 1e-5 * second_largest,
            .gpu_float8_seconds = 2e-9 * rows + 2e-10 * vertices,
            .max_threads = rows / 8};
}

}  // namespace

Cost estimate(const PointsForecast& forecast) {
    return forecast.dimensions <= spatial::max_tree_dimensions ? cost_in_tree(forecast)
                                                               : cost_in_filter(forecast);
}

Cost estimate(const ClusterRequest& request) {
    return std::visit([](const auto& rows) { return cost_of(rows); }, request.rows);
}

Cost estimate(const KDistanceRequest& request) {
    // Each pair is looked at from both ends, and about 10 k distances enter each row's heap.
    const auto rows = static_cast<double>(request.points.rows());
    const auto dimensions = static_cast<double>(request.points.dimensions);
    const double offered = rows * std::min(10.0 * request.k, rows) * (dimensions + 16);
    Cost cost = cost_of(request.points);
    cost.cpu_seconds = 2 * cost.cpu_seconds + 1e-9 * offered;
    cost.gpu_seconds = 2 * cost.gpu_seconds + 1e-11 * offered;
    return cost;
}

Cost estimate(const NeighbourRequest& request) {
    const auto cost_of_any = [](const auto& any) {
        return std::visit([](const auto& rows) { return cost_of(rows); }, any);
    };
    const auto size_of = [](const auto& any) {
        return std::visit([](const auto& rows) { return static_cast<double>(rows.rows()); }, any);
    };
    const auto& queries = request.queries ? *request.queries : request.rows;
    const Cost of_rows = cost_of_any(request.rows);
    const Cost of_queries = cost_of_any(queries);
    // In a filter the time follows the product of the two sizes, which the geometric mean gives. Building the
    // indexes takes at least a share of the time for each side alone.
    const auto joined = [&](double Cost::* seconds) {
        const double passes = request.max_distance < infinity ? 4 : 2;
        const double both = passes * std::sqrt(of_rows.*seconds * of_queries.*seconds);
        return both + 0.1 * (of_rows.*seconds + of_queries.*seconds);
    };
    // The size of a radius join is not known beforehand.
    constexpr double usual_neighbours = 30;
    const double k = std::min<double>(
        request.k, request.max_distance < infinity ? usual_neighbours : size_of(request.rows));
    const double pairs = k * size_of(queries);
    return {.cpu_seconds = joined(&Cost::cpu_seconds) + 1e-7 * pairs,
            // One GPU thread keeps the whole heap of a query.
            .gpu_seconds = joined(&Cost::gpu_seconds) + 2e-9 * pairs + 1e-5 * k,
            .gpu_float8_seconds = joined(&Cost::gpu_float8_seconds),
            .max_threads = std::max({of_rows.max_threads, of_queries.max_threads, pairs / 2e4})};
}

Cost estimate(const HdbscanRequest& request) {
    // The spanning tree takes a few times as long as the k-distances, and its rounds launch many kernels.
    Cost cost = estimate(KDistanceRequest{request.points, request.min_points});
    cost.cpu_seconds *= 4;
    cost.gpu_seconds = 4 * cost.gpu_seconds + 2e-2;
    cost.gpu_float8_seconds *= 4;
    return cost;
}

}  // namespace shoal::dbscan
