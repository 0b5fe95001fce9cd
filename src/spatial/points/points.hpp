// Points and vectors in host memory, as the input of an index.
//
// Searches compare *reduced* distances. These order pairs as the true distances do, but lack the last, costly
// step: the square root of a Euclidean distance, and on a spheroid also the step from the chord to the arc.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "geometry/spheroid.hpp"
#include "spatial/points/metric.hpp"

namespace shoal::spatial {

inline constexpr std::size_t max_dimensions = 16000;
// Points with more dimensions than this gain nothing from a tree, so all their pairs are compared.
inline constexpr int max_tree_dimensions = 6;

// Each row is `dimensions` consecutive numbers, none of them NaN. Only one of the two arrays is used.
// A row with an infinite number is *isolated*: it is near nothing but itself. So is a zero vector under
// cosine.
struct Points {
    std::size_t dimensions = 2;
    Metric metric = Metric::euclidean;
    std::span<const double> doubles{};
    std::span<const float> floats{};
    // If this is set, the rows are longitudes and latitudes in degrees, in `doubles`, and distances are
    // metres along the surface. The metric must then be Euclidean.
    std::optional<geometry::Spheroid> spheroid{};

    std::size_t rows() const { return (doubles.size() + floats.size()) / dimensions; }

    double true_distance(double reduced) const;

    // Returns the greatest reduced distance whose true distance is at most `radius`. Because of rounding,
    // that need not be the radius squared.
    double reduced_limit(double radius) const;
};

}  // namespace shoal::spatial
