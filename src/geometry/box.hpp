#pragma once

#include <algorithm>
#include <array>

#include "geometry/point.hpp"

namespace shoal::geometry {

// A closed axis-aligned box.
template <int Dimensions>
struct alignas(16) Box {
    std::array<double, Dimensions> low;
    std::array<double, Dimensions> high;

    // The empty box meets no finite box, and including it in a box changes nothing.
    SHOAL_HD static Box empty() {
        Box box{};
        for (int d = 0; d < Dimensions; ++d) {
            box.low[d] = infinity;
            box.high[d] = -infinity;
        }
        return box;
    }

    SHOAL_HD void include(const Box& other) {
        for (int d = 0; d < Dimensions; ++d) {
            low[d] = std::min(low[d], other.low[d]);
            high[d] = std::max(high[d], other.high[d]);
        }
    }

    SHOAL_HD bool meets(const Box& other) const {
        bool result = true;
        for (int d = 0; d < Dimensions; ++d) result &= (low[d] <= other.high[d]) & (other.low[d] <= high[d]);
        return result;
    }

    SHOAL_HD bool covers(const Box& other) const {
        bool result = true;
        for (int d = 0; d < Dimensions; ++d) result &= (low[d] <= other.low[d]) & (other.high[d] <= high[d]);
        return result;
    }

    SHOAL_HD Box widened(double margin) const {
        Box box = *this;
        for (int d = 0; d < Dimensions; ++d) {
            box.low[d] -= margin;
            box.high[d] += margin;
        }
        return box;
    }
};

using Rectangle = Box<2>;

SHOAL_HD inline Rectangle box_of(Point p) {
    return {{p.x, p.y}, {p.x, p.y}};
}

SHOAL_HD inline Rectangle box_of(Point p, Point q) {
    return {{std::min(p.x, q.x), std::min(p.y, q.y)}, {std::max(p.x, q.x), std::max(p.y, q.y)}};
}

// If the boxes do not meet, the result has a low side above its high side, and its area is 0.
SHOAL_HD inline Rectangle intersection(const Rectangle& a, const Rectangle& b) {
    return {{std::max(a.low[0], b.low[0]), std::max(a.low[1], b.low[1])},
            {std::min(a.high[0], b.high[0]), std::min(a.high[1], b.high[1])}};
}

SHOAL_HD inline double area_of(const Rectangle& box) {
    return std::max(box.high[0] - box.low[0], 0.0) * std::max(box.high[1] - box.low[1], 0.0);
}

}  // namespace shoal::geometry
