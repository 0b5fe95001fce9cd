// Decides exactly on which side of a line a point lies. Plain float8 arithmetic answers most cases. The rest
// use the expansion arithmetic of Shewchuk (Discrete & Computational Geometry 18, 1997).
#pragma once

#include <array>
#include <cmath>

#include "geometry/point.hpp"

namespace shoal::geometry {

// Each coordinate must be zero or have a magnitude in this range, so that no product overflows or underflows.
inline constexpr double min_coordinate = 1e-100;
inline constexpr double max_coordinate = 1e100;

// Makes a coordinate that is too small for that range 0.
SHOAL_HD inline double flushed(double coordinate) {
    return std::abs(coordinate) < min_coordinate ? 0 : coordinate;
}

// Returns the exact a + b minus the rounded a + b (Knuth's two-sum).
SHOAL_HD inline double rounding_error(double a, double b) {
    const double sum = a + b;
    const double taken = sum - a;
    return (a - (sum - taken)) + (b - taken);
}

// This is not inlined, so that kernels do not reserve its registers on the common path.
SHOAL_HD inline __attribute__((noinline)) double exact_orientation(Point from, Point to, Point p) {
    // Differences of near points are exact, and then so is the sign of Kahan's determinant.
    if (rounding_error(from.x, -p.x) == 0 && rounding_error(from.y, -p.y) == 0 &&
        rounding_error(to.x, -p.x) == 0 && rounding_error(to.y, -p.y) == 0) {
        const double right = (from.y - p.y) * (to.x - p.x);
        return std::fma(from.x - p.x, to.y - p.y, -right) - std::fma(from.y - p.y, to.x - p.x, -right);
    }
    constexpr int products = 6;
    const std::array<double, products> left{from.x, -from.y, to.x, -to.y, p.x, -p.y};
    const std::array<double, products> right{to.y, to.x, p.y, p.x, from.y, from.x};

    // The parts add up exactly to the terms so far. They share no bits, and the smallest comes first.
    std::array<double, 2 * products> parts{};
    for (int term = 0; term < 2 * products; ++term) {
        const double product = left[term / 2] * right[term / 2];
        double carry = term % 2 == 0 ? std::fma(left[term / 2], right[term / 2], -product) : product;
        for (int i = 0; i < term; ++i) {
            const double sum = carry + parts[i];
            parts[i] = rounding_error(carry, parts[i]);
            carry = sum;
        }
        parts[term] = carry;
    }
    double total = 0;
    for (const double part : parts) total += part;
    return total;
}

// Returns twice the signed area of the triangle, which is positive if p is left of the line. The sign is
// exact. The filter is stricter than the sign needs, so that the value has a relative error under 1e-11 and
// can be used to place a crossing on a long edge.
SHOAL_HD inline double orientation(Point from, Point to, Point p) {
    const double left = (from.x - p.x) * (to.y - p.y);
    const double right = (from.y - p.y) * (to.x - p.x);
    const double rounded = left - right;
    const bool is_accurate = std::abs(rounded) >= 0x1p-14 * (std::abs(left) + std::abs(right));
    return is_accurate ? rounded : exact_orientation(from, to, p);
}

// Simulation of simplicity (Edelsbrunner and Muecke, ACM TOG 9, 1990) removes the special case of a point
// that lies on a line. The point is treated as if it had moved by (e, e * e), for an infinitely small e > 0.
// If one shape moves forward, then the other shape's points move backward as seen from the first.
enum class Perturbation : bool { backward, forward };

SHOAL_HD inline Perturbation opposite(Perturbation perturbation) {
    return perturbation == Perturbation::forward ? Perturbation::backward : Perturbation::forward;
}

// Returns true if a perturbed point is left of the line, given its orientation before the perturbation.
SHOAL_HD inline bool is_left(double orientation, Point from, Point to, Perturbation perturbation) {
    if (orientation != 0) return orientation > 0;
    const bool forward_is_left = from.y != to.y ? to.y < from.y : to.x > from.x;
    return forward_is_left == (perturbation == Perturbation::forward);
}

}  // namespace shoal::geometry
