// Says what it means for the offset to vary smoothly.
#pragma once

#include "engines/changes/alignment/features.hpp"

namespace shoal::changes {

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
template <class Real>
SHOAL_HD Real squared_tolerance(Real size, Real other_size, Real squared_distance) {
    const Real noise = static_cast<Real>(centroid_noise) * (size + other_size);
    return noise * noise / 2 + static_cast<Real>(2 * max_gradient * max_gradient) * squared_distance;
}

// Displacements are compared in float4, after they have been scaled to the size of their surroundings.
// Keeping the scaled lengths within this limit lets ratios of their squares fit.
inline constexpr double max_scaled_length = 1e6;

SHOAL_HD inline float to_float(double scaled_length) {
    return static_cast<float>(
        std::min(std::max(scaled_length, -max_scaled_length), double{max_scaled_length}));
}

SHOAL_HD inline float squared(float x, float y) {
    return x * x + y * y;
}

// Tukey's biweight falls smoothly from 1, for no difference, to 0 at the limit.
SHOAL_HD inline float biweight(float squared_difference, float squared_limit) {
    // Adding the absolute value turns a negative number into 0 without a branch, so that loops vectorise.
    const float rest = 1 - squared_difference / squared_limit;
    const float positive = (rest + std::abs(rest)) / 2;
    return positive * positive;
}

}  // namespace shoal::changes
