// Describes each polygon by a few numbers, so that alignment never has to look at an outline, and says when
// two polygons are alike, and when two displacements agree.
#pragma once

#include "engines/changes/changes.hpp"

namespace shoal::changes {

struct Feature {
    Point centroid;
    double size;  // This is the square root of the area. If it is 0, the other fields mean nothing.
    // These are the second central moments, divided by the square of the area, so they have no unit.
    float xx;
    float xy;
    float yy;
    // (cos 4t, sin 4t) has the direction of its sum over the edges, weighted by length^2, where t is an
    // edge's angle. All four sides of a rectangle agree in it.
    float cos_4t;
    float sin_4t;

    // Returns (cos t, sin t).
    SHOAL_HD Point wall_direction() const {
        Point direction{cos_4t, sin_4t};
        for (int halving = 0; halving < 2; ++halving) {
            direction.x += length(direction);
            direction = length(direction) > 0 ? (1 / length(direction)) * direction : Point{0, 1};
        }
        return direction;
    }
};

Vector<Feature> describe_polygons(Cpu& cpu, const Layer& layer);

// likeness = 1 / (1 + (difference / 0.1)^2), where difference^2 sums the squares of the relative differences
// in size and in the second moments. It is 0 from a difference of 0.5, as when the sizes are 30% apart.
SHOAL_HD inline float likeness(const Feature& a, const Feature& b) {
    constexpr double typical_difference = 0.1;
    constexpr double max_difference = 0.5;
    const double a_share = a.size / (a.size + b.size);
    const double b_share = 1 - a_share;
    const auto difference = [&](double of_a, double of_b) {
        return a_share * a_share * of_a - b_share * b_share * of_b;
    };
    const double size = 2 * (a_share - b_share);
    const double xx = difference(a.xx, b.xx);
    const double xy = difference(a.xy, b.xy);
    const double yy = difference(a.yy, b.yy);
    const double mean_trace = difference(a.xx + a.yy, -(b.xx + b.yy)) / 2;
    const double squared = size * size + (xx * xx + 2 * xy * xy + yy * yy) / (mean_trace * mean_trace);
    if (!(squared < max_difference * max_difference)) return 0;
    return static_cast<float>(1 / (1 + squared / (typical_difference * typical_difference)));
}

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

// Tukey's biweight is max(1 - (difference / limit)^2, 0)^2.
SHOAL_HD inline float biweight(float squared_difference, float squared_limit) {
    // Adding the absolute value turns a negative number into 0 without a branch, so that loops vectorise.
    const float rest = 1 - squared_difference / squared_limit;
    const float positive = (rest + std::abs(rest)) / 2;
    return positive * positive;
}

}  // namespace shoal::changes
