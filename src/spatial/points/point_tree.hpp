// An index of points in few dimensions. Its leaves are 32 consecutive points on a Hilbert curve, under a
// tree of bounding boxes with four children to a node.
//
// PointTree owns the index, and a loop body captures its view. Queries go a leaf at a time, a point in each
// lane. So points from outside are put in a tree of their own, whose leaves then search this one.
#pragma once

#include "spatial/order/hilbert_order.hpp"
#include "spatial/points/metric_space.hpp"
#include "spatial/points/tree_shape.hpp"

namespace shoal::spatial {

// A closed interval of time.
struct Period {
    std::int64_t first;
    std::int64_t last;

    // The period is cut short where it would overflow.
    SHOAL_HD static Period around(std::int64_t time, std::int64_t eps) {
        using Limits = std::numeric_limits<std::int64_t>;
        return {std::max(time, Limits::min() + eps) - eps, std::min(time, Limits::max() - eps) + eps};
    }

    SHOAL_HD bool holds(std::int64_t time) const { return (first <= time) & (time <= last); }
};

// A view of the rows' weights as whole numbers of a small unit, so that their sum does not depend on its
// order. Weights and sums stop growing at `cap`, which is below 2^61, so they cannot overflow.
struct Weights {
    const double* values = nullptr;  // This has one for each row, or is null.
    std::uint64_t cap = max_rows;
    // Without values, each row weighs this many units, or 1 if this is null too.
    const Index* copies = nullptr;

    static constexpr double units_in_one = 1 << 30;

    static Weights capped_at(Index cap, const double* values) {
        return {values, cap * (values == nullptr ? 1 : static_cast<std::uint64_t>(units_in_one))};
    }

    SHOAL_HD std::uint64_t operator[](Index row) const {
        if (values == nullptr) return copies != nullptr ? copies[row] : 1;
        const double units = std::ceil(values[row] * units_in_one);
        return units < static_cast<double>(cap) ? static_cast<std::uint64_t>(units) : cap;
    }

    SHOAL_HD std::uint64_t add(std::uint64_t a, std::uint64_t b) const { return std::min(a + b, cap); }
};

// What a tree knows of its points besides their positions. The arrays are in the device's memory.
struct PointAttributes {
    Weights weights{};
    // If there are times, they are one more axis of the curve. `time_scale` turns a time into a length.
    const std::int64_t* times = nullptr;
    double time_scale = 0;
};

// A summary of the points under a node, by which a query can skip them all or take them all.
template <int D>
struct PointNode {
    Box<D> box;
    Period period;
    std::uint64_t weight;
    Index first_leaf;  // This is no_index if the node has no points.

    SHOAL_HD static PointNode none() {
        using Limits = std::numeric_limits<std::int64_t>;
        return {Box<D>::empty(), {Limits::max(), Limits::min()}, 0, no_index};
    }

    SHOAL_HD PointNode with(const PointNode& other, Weights weights) const {
        PointNode both{box,
                       {std::min(period.first, other.period.first), std::max(period.last, other.period.last)},
                       weights.add(weight, other.weight),
                       std::min(first_leaf, other.first_leaf)};
        both.box.include(other.box);
        return both;
    }
};

// S is a MetricSpace.
template <class S>
struct PointTreeView {
    TreeShape shape;
    const typename S::Leaf* leaves;
    const PointNode<S::dimensions>* nodes;
    const Index* rows;          // This gives the row at each place. The isolated rows follow the last place.
    const std::int64_t* times;  // This has one for each place, or is null.
    Weights weights;
    geometry::Spheroid spheroid;

    SHOAL_HD const PointNode<S::dimensions>& node_of(Index leaf) const {
        return nodes[shape.first_leaf + leaf];
    }
    SHOAL_HD std::uint64_t weight_of(Index leaf, lanes::Mask some) const {
        if (weights.values == nullptr &&
            (weights.copies == nullptr || node_of(leaf).weight == bit_count(shape.present(leaf))))
            return bit_count(some);
        std::uint64_t sum = 0;
        for (; some != 0; some &= some - 1)
            sum = weights.add(sum, weights[rows[TreeShape::place(leaf, lowest_bit(some))]]);
        return sum;
    }
    SHOAL_HD const std::int64_t* times_of(Index leaf) const {
        return times + std::size_t{leaf} * lanes::count;
    }
};

// The tree holds copies of the points, so it can outlive them, but not their weights.
template <class Device, class S>
struct PointTree {
    RowOrder<Device> order;
    TreeShape shape;
    ArrayOn<Device, typename S::Leaf> leaves;
    ArrayOn<Device, std::int64_t> times;
    ArrayOn<Device, PointNode<S::dimensions>> nodes;
    Weights weights;
    geometry::Spheroid spheroid;

    Index size() const { return shape.points; }
    PointTreeView<S> view() const {
        return {
            shape,   leaves.data(), nodes.data(), order.rows.data(), times.empty() ? nullptr : times.data(),
            weights, spheroid};
    }
};

template <class S, class Device>
RowOrder<Device> curve_order(Device& device, Coordinates points, const std::int64_t* times,
                             double time_scale) {
    constexpr int D = S::dimensions;
    auto order = isolated_last(device, points.rows,
                               [=] SHOAL_HD(std::size_t i) { return !points.is_isolated(S::metric, i); });
    const auto in_space = [=] SHOAL_HD(Index row) { return S::position(points, row); };
    const auto in_space_and_time = [=] SHOAL_HD(Index row) {
        std::array<double, D + 1> point{};
        for (int d = 0; d < D; ++d) point[d] = S::element(points, row, d);
        point[D] = static_cast<double>(times[row]) * time_scale;
        return point;
    };
    if (times == nullptr) {
        sort_along_curve<D>(device, order, lanes::count, in_space);
    } else if constexpr (S::has_time) {
        sort_along_curve<D + 1>(device, order, lanes::count, in_space_and_time);
    }
    return order;
}

template <class S, class Device>
PointTree<Device, S> build_point_tree(Device& device, Coordinates points, PointAttributes attributes = {}) {
    const Weights weights = attributes.weights;
    const std::int64_t* times = attributes.times;
    constexpr int D = S::dimensions;
    assert(points.dimensions <= D && (times == nullptr || S::has_time));
    device.job().enter("sorting points");
    auto order = curve_order<S>(device, points, times, attributes.time_scale);

    device.job().enter("indexing points");
    const TreeShape shape(order.indexed);
    const std::size_t places = std::size_t{shape.leaves} * lanes::count;
    PointTree<Device, S> tree{std::move(order),
                              shape,
                              ArrayOn<Device, typename S::Leaf>(shape.leaves),
                              ArrayOn<Device, std::int64_t>(times != nullptr ? places : 0),
                              ArrayOn<Device, PointNode<D>>(shape.nodes()),
                              weights,
                              points.spheroid};
    const Index* rows = tree.order.rows.data();
    typename S::Leaf* leaves = tree.leaves.data();
    std::int64_t* time_at = tree.times.data();
    PointNode<D>* nodes = tree.nodes.data();
    device.for_each(places, [=] SHOAL_HD(std::size_t place) {
        // The last leaf is filled up with copies of its last point.
        const Index row = rows[std::min<std::size_t>(place, shape.points - 1)];
        S::store(leaves[place / lanes::count], place % lanes::count, points, row);
        if (times != nullptr) time_at[place] = times[row];
    });
    device.for_each(shape.leaves, [=] SHOAL_HD(std::size_t leaf) {
        auto node = PointNode<D>::none();
        for (Index lane = 0; lane < bit_count(shape.present(static_cast<Index>(leaf))); ++lane) {
            const std::size_t place = leaf * lanes::count + lane;
            const std::int64_t time = times != nullptr ? time_at[place] : 0;
            PointNode<D> point{{}, {time, time}, weights[rows[place]], static_cast<Index>(leaf)};
            for (int d = 0; d < D; ++d) point.box.low[d] = point.box.high[d] = leaves[leaf].x[d][lane];
            node = node.with(point, weights);
        }
        nodes[shape.first_leaf + leaf] = node;
    });
    combine_upwards(device, shape, nodes, PointNode<D>::none(),
                    [=]
                    SHOAL_HD(const PointNode<D>& a, const PointNode<D>& b) { return a.with(b, weights); });
    return tree;
}

// Puts points from outside into the form in which they can search the tree.
template <class Device, class S>
PointTree<Device, S> index_queries(Device& device, const PointTree<Device, S>& /*searched*/,
                                   Coordinates queries) {
    return build_point_tree<S>(device, queries);
}

}  // namespace shoal::spatial
