// Describes each polygon by a few numbers, so that alignment never has to look at an outline.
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
};

Vector<Feature> describe_polygons(Cpu& cpu, const Layer& layer);

// Returns 1 for two polygons of the same size, elongation and direction, and less the more they differ. It is
// 0 if one cannot be another drawing of the other, which is so from a difference in size of about 30%.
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

}  // namespace shoal::changes
