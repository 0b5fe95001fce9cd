// Reduced distances between the points and boxes of a PointTree.
//
// A distance to a box takes the same steps as one to a point, and rounding is monotonic. So what a box says
// of its points is exactly what they would say themselves, and no margin is needed, except under cosine.
#pragma once

#include "dbscan/rows.hpp"
#include "geometry/box.hpp"
#include "spatial/lanes.hpp"

namespace shoal::dbscan {

using geometry::Box;

// Points with fewer dimensions are padded with zeros, which change no distance.
template <int D, Metric M>
struct Space {
    static constexpr int dimensions = D;
    static constexpr bool has_time = M == Metric::euclidean && D <= 3;

    // Under cosine, a vector's position is on the unit sphere, where the distance is half the squared chord,
    // give or take this much rounding. That holds only for lengths that Coordinates::is_tame.
    static constexpr bool is_cosine = M == Metric::cosine;
    static constexpr double margin = 1e-13;

    // The last leaf is filled up with copies of its last point. Under cosine, the positions are followed by
    // the vectors themselves and by their squares.
    struct alignas(64) Leaf {
        std::array<std::array<double, lanes::count>, is_cosine ? 2 * D + 1 : D> x;
    };

    SHOAL_HD static double element(Coordinates points, Index row, int d) {
        return d < static_cast<int>(points.dimensions) ? points.at(row, d) : 0;
    }

    SHOAL_HD static std::array<double, D> position(Coordinates points, Index row) {
        std::array<double, D> point{};
        for (int d = 0; d < D; ++d) point[d] = element(points, row, d);
        if constexpr (is_cosine) {
            const double unit = 1 / std::sqrt(points.square(row));
            for (double& x : point) x *= unit;
        }
        return point;
    }

    SHOAL_HD static void store(Leaf& leaf, std::size_t lane, Coordinates points, Index row) {
        const auto point = position(points, row);
        for (int d = 0; d < D; ++d) leaf.x[d][lane] = point[d];
        if constexpr (is_cosine) {
            for (int d = 0; d < D; ++d) leaf.x[D + d][lane] = element(points, row, d);
            leaf.x[2 * D][lane] = points.square(row);
        }
    }

    SHOAL_HD static double between(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j) {
        if constexpr (is_cosine) {
            const double product = sum([&](int d) { return a.x[D + d][i] * b.x[D + d][j]; });
            return cosine_distance(product, a.x[2 * D][i], b.x[2 * D][j]);
        } else {
            return length([&](int d) { return a.x[d][i] - b.x[d][j]; });
        }
    }

    SHOAL_HD static double between(const Box<D>& a, const Box<D>& b) {
        return at_least(
            [&](int d) { return std::max(std::max(a.low[d] - b.high[d], b.low[d] - a.high[d]), 0.0); });
    }
    SHOAL_HD static double to_nearest(const Leaf& a, std::size_t i, const Box<D>& box) {
        return at_least([&](int d) {
            const double x = a.x[d][i];
            const double above = x > box.low[d] ? x : box.low[d];
            return x - (above < box.high[d] ? above : box.high[d]);
        });
    }
    SHOAL_HD static double to_farthest(const Leaf& a, std::size_t i, const Box<D>& box) {
        return at_most([&](int d) {
            const double down = a.x[d][i] - box.low[d];
            const double up = box.high[d] - a.x[d][i];
            return down > up ? down : up;
        });
    }
    SHOAL_HD static double across(const Box<D>& box) {
        return at_most([&](int d) { return box.high[d] - box.low[d]; });
    }

private:
    template <class Term>
    SHOAL_HD static double sum(Term term) {
        double total = term(0);
        SHOAL_UNROLL
        for (int d = 1; d < D; ++d) total += term(d);
        return total;
    }

    // Of the vector whose elements are difference(d).
    template <class Difference>
    SHOAL_HD static double length(Difference difference) {
        return sum([&](int d) {
            const double x = difference(d);
            return M == Metric::manhattan ? std::abs(x) : x * x;
        });
    }

    // Bounds on the distance between points whose positions are that far apart.
    template <class Difference>
    SHOAL_HD static double at_least(Difference difference) {
        const double exact = length(difference);
        return is_cosine ? (exact > 2 * margin ? exact : 2 * margin) / 2 - margin : exact;
    }
    template <class Difference>
    SHOAL_HD static double at_most(Difference difference) {
        return is_cosine ? length(difference) / 2 + margin : length(difference);
    }
};

}  // namespace shoal::dbscan
