// Says what it means for the offset to vary smoothly.
#pragma once

#include "cocluster/alignment/features.hpp"

namespace shoal::cocluster {

// A polygon is compared with this many neighbours.
inline constexpr Index neighbourhood = 24;

// Two drawings of a polygon put its centroid up to this fraction of its size apart.
inline constexpr double centroid_noise = 0.1;

// The offset changes by up to this fraction of the distance between two places.
inline constexpr double max_gradient = 0.05;

// Returns the distance beyond which other polygons say nothing about this one's offset.
SHOAL_HD inline double reach(const Feature& feature, double max_shift) {
    return 50 * std::max(feature.size, max_shift);
}

// Returns the square of the most by which the displacements of two polygons differ if they moved together.
SHOAL_HD inline double squared_tolerance(const Feature& one, const Feature& other) {
    const double tolerance =
        centroid_noise * (one.size + other.size) / 2 + max_gradient * length(one.centroid - other.centroid);
    return tolerance * tolerance;
}

// Tukey's biweight falls smoothly from 1, for no difference, to 0 at the limit.
SHOAL_HD inline double biweight(Point difference, double squared_limit) {
    const double squared = dot(difference, difference);
    if (squared >= squared_limit) return 0;
    const double rest = 1 - squared / squared_limit;
    return rest * rest;
}

}  // namespace shoal::cocluster
