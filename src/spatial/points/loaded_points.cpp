#include <functional>

#include "spatial/points/loaded_points.hpp"

namespace shoal::spatial {

CartesianPoints::CartesianPoints(Cpu& cpu, const Points& points) : points_(points) {
    if (!points.spheroid) return;
    assert(points.dimensions == 2 && points.metric == Metric::euclidean && points.floats.empty());
    cpu.job().enter("placing points on the spheroid");
    earth_centred_.resize(3 * points.rows());
    cpu.for_each(points.rows(), [&](std::size_t i) {
        const auto position =
            points.spheroid->earth_centred(points.doubles[2 * i], points.doubles[2 * i + 1]);
        std::ranges::copy(position, &earth_centred_[3 * i]);
    });
    points_ = {3, Metric::euclidean, earth_centred_};
}

bool suits_tree(Cpu& cpu, const Points& points) {
    if (points.dimensions > max_tree_dimensions) return false;
    // A tree cannot bound the angle of an extremely long or short vector. No vector of floats is one.
    if (!is_angular(points.metric) || points.doubles.empty()) return true;
    const auto all = Coordinates::of(points, points.doubles.data(), nullptr);
    const auto has_bounds = [&](std::size_t row) {
        const double square = all.squared_length(row);
        return Coordinates::has_safe_length(square) || square == 0 || !all.is_finite(row);
    };
    return cpu.reduce(all.rows, true, has_bounds, std::logical_and());
}

}  // namespace shoal::spatial
