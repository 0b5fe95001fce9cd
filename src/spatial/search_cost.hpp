// The time that it takes to index rows and to search around each. The engines' estimates build on it.
#pragma once

#include <variant>

#include "core/dispatch.hpp"
#include "geometry/shapes.hpp"
#include "spatial/points/points.hpp"

namespace shoal::spatial {

// The distance between two shapes is the least between any of their points. A shape without vertices is
// isolated.
using PointsOrShapes = std::variant<Points, geometry::Shapes>;

inline std::size_t rows_in(const PointsOrShapes& rows) {
    return std::visit([](const auto& all) { return all.rows(); }, rows);
}

// These are points that may not have been read yet.
struct PointsForecast {
    double rows = 0;
    double dimensions = 2;
    Metric metric = Metric::euclidean;
    bool is_on_spheroid = false;
};

Cost search_cost(const PointsForecast& forecast);
Cost search_cost(const PointsOrShapes& rows);
Cost k_distance_cost(const Points& points, Index k);

}  // namespace shoal::spatial
