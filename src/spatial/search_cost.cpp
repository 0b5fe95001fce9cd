// The constants were fitted to the benchmark on one CPU thread and on an H100. They steer the choice of a
// device, and never a result.
#include "spatial/search_cost.hpp"

#include <algorithm>
#include <cmath>

namespace shoal::spatial {
namespace {

struct DeviceSeconds {
    double cpu;
    double gpu;
};

// Returns the time to compare one element of two vectors in the filter.
DeviceSeconds seconds_per_element(Metric metric) {
    return filter_norm(metric) == Norm::l1 ? DeviceSeconds{3.5e-11, 1e-13} : DeviceSeconds{1.6e-11, 1e-14};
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
    const DeviceSeconds each = seconds_per_element(points.metric);
    return {.cpu_seconds = each.cpu * compared + 2e-8 * elements,
            .gpu_seconds = 2e-3 + each.gpu * compared + 4e-10 * elements,
            .gpu_float8_seconds = 1e-11 * elements,
            .max_threads = pairs / 5e4};
}

Cost cost_of(const Points& points) {
    return search_cost(PointsForecast{static_cast<double>(points.rows()),
                                      static_cast<double>(points.dimensions), points.metric,
                                      points.spheroid.has_value()});
}

Cost cost_of(const geometry::Shapes& shapes) {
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

Cost search_cost(const PointsForecast& forecast) {
    return forecast.dimensions <= max_tree_dimensions ? cost_in_tree(forecast) : cost_in_filter(forecast);
}

Cost search_cost(const PointsOrShapes& rows) {
    return std::visit([](const auto& all) { return cost_of(all); }, rows);
}

Cost k_distance_cost(const Points& points, Index k) {
    // Each pair is looked at from both ends, and about 10 k distances enter each row's heap.
    const auto rows = static_cast<double>(points.rows());
    const auto dimensions = static_cast<double>(points.dimensions);
    const double offered = rows * std::min(10.0 * k, rows) * (dimensions + 16);
    Cost cost = cost_of(points);
    cost.cpu_seconds = 2 * cost.cpu_seconds + 1e-9 * offered;
    cost.gpu_seconds = 2 * cost.gpu_seconds + 1e-11 * offered;
    return cost;
}

}  // namespace shoal::spatial
