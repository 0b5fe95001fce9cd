// Reduced distances between the points and boxes of a PointTree.
//
// A distance to a box takes the same arithmetic steps as one to a point, and rounding is monotonic. So a
// bound that holds for a box holds exactly for the computed distances of its points. Only cosine and the
// spheroid need a margin.
#pragma once

#include "geometry/box.hpp"
#include "geometry/geodesic.hpp"
#include "spatial/lanes.hpp"
#include "spatial/points/coordinates.hpp"

namespace shoal::spatial {

using geometry::Box;

// Points whose chord is at most `inner` are within some distance, and those whose chord is above `outer` are
// not.
struct ChordLimits {
    double inner;
    double outer;
};

// Points with fewer than D dimensions are padded with zeros, which change no distance.
template <int D, Metric M>
struct MetricSpace {
    static constexpr int dimensions = D;
    static constexpr Metric metric = M;
    // Only places can have times. Leaving them out of the other spaces keeps those kernels small.
    static constexpr bool has_time = M == Metric::euclidean && D <= 3;

    // Under cosine, a vector's position in the tree is on the unit sphere. The distance there is half the
    // squared chord, within this margin for rounding.
    static constexpr bool on_unit_sphere = is_angular(M);
    static constexpr double margin = 1e-13;
    // Where the distance is costly, searches first try the *chord*, which is the distance in this space.
    using Chords = MetricSpace;
    static constexpr bool is_costly = false;

    SHOAL_HD static ChordLimits chord_limits(geometry::Spheroid /*spheroid*/, double limit) {
        return {limit, limit};
    }

    // x[d][lane] is a coordinate of a position. Under cosine, the positions are followed by the vectors
    // themselves and by their squared lengths.
    struct alignas(64) Leaf {
        std::array<std::array<double, lanes::count>, on_unit_sphere ? 2 * D + 1 : D> x;
    };

    SHOAL_HD static double element(Coordinates points, Index row, int d) {
        return d < static_cast<int>(points.dimensions) ? points.at(row, d) : 0;
    }

    SHOAL_HD static std::array<double, D> position(Coordinates points, Index row) {
        std::array<double, D> point{};
        for (int d = 0; d < D; ++d) point[d] = element(points, row, d);
        if constexpr (on_unit_sphere) {
            const double unit = 1 / std::sqrt(points.squared_length(row));
            for (double& x : point) x *= unit;
        }
        return point;
    }

    SHOAL_HD static void store(Leaf& leaf, std::size_t lane, Coordinates points, Index row) {
        const auto point = position(points, row);
        for (int d = 0; d < D; ++d) leaf.x[d][lane] = point[d];
        if constexpr (on_unit_sphere) {
            for (int d = 0; d < D; ++d) leaf.x[D + d][lane] = element(points, row, d);
            leaf.x[2 * D][lane] = points.squared_length(row);
        }
    }

    // Returns the exact reduced distance between two points, bit for bit as reduced_distance() does.
    SHOAL_HD static double between(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j) {
        if constexpr (on_unit_sphere) {
            const double product = sum([&](int d) { return a.x[D + d][i] * b.x[D + d][j]; });
            return cosine_distance(product, a.x[2 * D][i], b.x[2 * D][j]);
        } else {
            return length([&](int d) { return a.x[d][i] - b.x[d][j]; });
        }
    }

    SHOAL_HD static double least_between(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j) {
        return between(a, i, b, j);
    }
    // This may return any value above the bound for a distance that is above it.
    SHOAL_HD static double between(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j,
                                   double /*bound*/) {
        return between(a, i, b, j);
    }

    // The next two return lower bounds on the distance to a box's points, and the two after them upper
    // bounds.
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
    SHOAL_HD static double diameter(const Leaf& /*any*/, const Box<D>& box) {
        return at_most([&](int d) { return box.high[d] - box.low[d]; });
    }

    // Returns the lanes for which test(lane, a lower bound on the distance to the box's points) holds.
    template <class Test>
    SHOAL_HD static lanes::Mask where_nearest(const Leaf& a, Box<D> box, Test test) {
        return lanes::where([&](std::size_t lane) { return test(lane, to_nearest(a, lane, box)); });
    }

private:
    template <class Term>
    SHOAL_HD static double sum(Term term) {
        double total = term(0);
        SHOAL_UNROLL
        for (int d = 1; d < D; ++d) total += term(d);
        return total;
    }

    // Returns the reduced length of the vector whose elements are difference(d).
    template <class Difference>
    SHOAL_HD static double length(Difference difference) {
        switch (M) {
            case Metric::manhattan:
                return sum([&](int d) { return std::abs(difference(d)); });
            case Metric::euclidean:
            case Metric::cosine:
                return sum([&](int d) {
                    const double x = difference(d);
                    return x * x;
                });
        }
        __builtin_unreachable();
    }

    // These two bound the reduced distance between points whose positions differ by difference(d).
    template <class Difference>
    SHOAL_HD static double at_least(Difference difference) {
        const double exact = length(difference);
        return on_unit_sphere ? (exact > 2 * margin ? exact : 2 * margin) / 2 - margin : exact;
    }
    template <class Difference>
    SHOAL_HD static double at_most(Difference difference) {
        return on_unit_sphere ? length(difference) / 2 + margin : length(difference);
    }
};

// Earth-centred points, whose distance is the geodesic. The chord between them bounds it on both sides.
struct SpheroidSpace : MetricSpace<3, Metric::euclidean> {
    using Chords::between;
    static constexpr bool is_costly = true;
    static constexpr double unstretched = 1 - geometry::Geodesics::margin;

    SHOAL_HD static ChordLimits chord_limits(geometry::Spheroid spheroid, double limit) {
        const geometry::Geodesics geodesics(spheroid);
        const double longest = square(3 * spheroid.equatorial_radius);
        const double inner = limit / geodesics.most_stretch(std::min(limit, longest));
        return {inner, limit / geodesics.least_stretch(std::min(inner, longest))};
    }

    struct Leaf : Chords::Leaf {
        geometry::Geodesics geodesics;

        SHOAL_HD std::array<double, 3> place(std::size_t i) const { return {x[0][i], x[1][i], x[2][i]}; }
    };

    SHOAL_HD static void store(Leaf& leaf, std::size_t lane, Coordinates points, Index row) {
        Chords::store(leaf, lane, points, row);
        if (lane == 0) leaf.geodesics = geometry::Geodesics(points.spheroid);
    }

    SHOAL_HD static double between(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j) {
        count_work();
        return a.geodesics.squared_length(a.place(i), b.place(j));
    }
    SHOAL_HD static double least_between(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j) {
        return Chords::between(a, i, b, j) * unstretched;
    }
    SHOAL_HD static double between(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j, double bound) {
        const double least = a.geodesics.at_least(Chords::between(a, i, b, j));
        return least > bound ? least : between(a, i, b, j);
    }
    SHOAL_HD static bool is_within(const Leaf& a, std::size_t i, const Leaf& b, std::size_t j, double limit) {
        return a.geodesics.at_most(Chords::between(a, i, b, j)) <= limit ||
               between(a, i, b, j, limit) <= limit;
    }
    SHOAL_HD static double to_nearest(const Leaf& a, std::size_t i, const Box<3>& box) {
        return a.geodesics.at_least(Chords::to_nearest(a, i, box));
    }
    SHOAL_HD static double to_farthest(const Leaf& a, std::size_t i, const Box<3>& box) {
        return a.geodesics.at_most(Chords::to_farthest(a, i, box));
    }
    SHOAL_HD static double diameter(const Leaf& any, const Box<3>& box) {
        return any.geodesics.at_most(Chords::diameter(any, box));
    }

    // A bound that is off by more than the box's size could not tell its points from their neighbours. So the
    // farther a box is for its size, the better a bound it gets.
    template <class Test>
    SHOAL_HD static lanes::Mask where_nearest(const Leaf& a, Box<3> box, Test test) {
        lanes::Mask near = lanes::where(
            [&](std::size_t lane) { return test(lane, Chords::to_nearest(a, lane, box) * unstretched); });
        if (near == 0) return 0;
        const Index first = lowest_bit(near);
        const double chord = Chords::to_nearest(a, first, box);
        const double most = a.geodesics.at_most(chord);
        const double size = Chords::diameter(a, box);
        if (size > 0 && square(most - chord) <= chord * size / 16) return near;
        near = lanes::where([&](std::size_t lane) { return test(lane, to_nearest(a, lane, box)); });
        if (near == 0 || (size > 0 && square(most - a.geodesics.at_least(chord)) <= chord * size))
            return near;
        return near & where_nearest_by_geodesic(a, near, box, test);
    }

private:
    template <class Test>
    SHOAL_HD static lanes::Mask where_nearest_by_geodesic(const Leaf& a, lanes::Mask near, Box<3> box,
                                                          Test test) {
        const geometry::Geodesics& geodesics = a.geodesics;
        // The bound for a stack of copies is exact, or a search that has found one could not skip the rest.
        if (Chords::diameter(a, box) == 0) {
            return lanes::where([&](std::size_t lane) {
                return lanes::has(near, lane) && test(lane, geodesics.squared_length(a.place(lane), box.low));
            });
        }
        // One geodesic serves all lanes, by the triangle inequality.
        const auto middle = geodesics.on_surface(
            {box.low[0] + box.high[0], box.low[1] + box.high[1], box.low[2] + box.high[2]});
        double corner = 0;
        for (int d = 0; d < 3; ++d)
            corner += square(std::max(middle[d] - box.low[d], box.high[d] - middle[d]));
        const auto detour = [&](double chord) { return 1.001 * std::sqrt(geodesics.at_most(chord)); };
        const Index first = lowest_bit(near);
        const double to_box = std::sqrt(geodesics.squared_length(a.place(first), middle)) - detour(corner) -
                              geodesics.tolerance();
        return lanes::where([&](std::size_t lane) {
            return test(lane, square(std::max(0.0, to_box - detour(Chords::between(a, first, a, lane)))));
        });
    }
};

// Returns use(space) for the smallest space that is compiled for the metric and has room for the dimensions.
// Each space is a set of kernels, so there are few.
template <class Use>
auto with_metric_space(const Points& points, Use use) {
    constexpr int most = max_tree_dimensions;
    const std::size_t dimensions = points.dimensions;
    assert(dimensions <= most);
    if (points.spheroid) return use(SpheroidSpace());
    switch (points.metric) {
        case Metric::euclidean:
            if (dimensions <= 2) return use(MetricSpace<2, Metric::euclidean>());
            if (dimensions == 3) return use(MetricSpace<3, Metric::euclidean>());
            return use(MetricSpace<most, Metric::euclidean>());
        case Metric::manhattan:
            if (dimensions <= 3) return use(MetricSpace<3, Metric::manhattan>());
            return use(MetricSpace<most, Metric::manhattan>());
        case Metric::cosine:
            if (dimensions <= 3) return use(MetricSpace<3, Metric::cosine>());
            return use(MetricSpace<most, Metric::cosine>());
    }
    __builtin_unreachable();
}

}  // namespace shoal::spatial
