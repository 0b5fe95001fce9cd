#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace shoal::geometry {

// A point in the plane, or the vector between two points.
//
// The alignment lets a GPU thread load a point with one instruction. It would also pad a record that holds a
// point and a few small fields. Such a record stores two doubles instead, and returns a Point by value.
struct alignas(16) Point {
    double x;
    double y;

    SHOAL_HD bool operator==(const Point& other) const { return x == other.x && y == other.y; }
};

SHOAL_HD inline Point operator+(Point a, Point b) {
    return {a.x + b.x, a.y + b.y};
}

SHOAL_HD inline Point operator-(Point a, Point b) {
    return {a.x - b.x, a.y - b.y};
}

SHOAL_HD inline Point operator*(double factor, Point a) {
    return {factor * a.x, factor * a.y};
}

SHOAL_HD inline double dot(Point a, Point b) {
    return a.x * b.x + a.y * b.y;
}

SHOAL_HD inline double cross(Point a, Point b) {
    return a.x * b.y - a.y * b.x;
}

SHOAL_HD inline double length(Point a) {
    return std::sqrt(dot(a, a));
}

}  // namespace shoal::geometry
