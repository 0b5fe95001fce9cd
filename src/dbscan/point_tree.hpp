// An index of points in few dimensions: leaves of 32 consecutive points on a curve, under a 4-ary tree of
// their boxes. The points of a leaf search it together, one to a lane.
#pragma once

#include "dbscan/space.hpp"
#include "spatial/hilbert_order.hpp"

namespace shoal::dbscan {

// Nodes are numbered as in a heap: the root is 0, and the children of i are 4i + 1 to 4i + 4. A point's place
// is 32 times its leaf plus its lane.
struct TreeShape {
    static constexpr Index fan = 4;
    static constexpr int max_depth = 13;  // for max_rows

    Index points;
    Index leaves;
    Index first_leaf = 0;  // as a node

    explicit TreeShape(Index n) : points(n), leaves(static_cast<Index>(divide_up(n, lanes::count))) {
        while ((fan - 1) * first_leaf + 1 < leaves) first_leaf = first_child(first_leaf);
    }

    SHOAL_HD static Index first_child(Index node) { return fan * node + 1; }
    SHOAL_HD static Index parent(Index node) { return (node - 1) / fan; }
    SHOAL_HD Index nodes() const { return first_leaf + leaves; }
    SHOAL_HD lanes::Mask present(Index leaf) const { return lanes::first(points - leaf * lanes::count); }

    // Searches outwards from a leaf, itself first. enter(node, asking) returns those of the asking lanes that
    // must look inside the node, and scan(leaf, asking) is called for those that must look inside a leaf.
    template <class Enter, class Scan>
    SHOAL_HD void search(Index leaf, lanes::Mask asking, StopToken stop, Enter enter, Scan scan) const {
        constexpr Index scans_between_polls = 32;
        std::array<lanes::Mask, max_depth + 1> asking_at;  // NOLINT(*-member-init): written before each read
        asking_at[0] = asking;
        Index ancestor = first_leaf + leaf;
        Index sibling = 0;
        Index scans = 0;
        int depth = 0;  // below the ancestor's level
        for (Index node = ancestor;;) {
            const lanes::Mask inside = node < nodes() ? enter(node, asking_at[depth]) : 0;
            if (inside != 0 && node < first_leaf) {
                node = first_child(node);
                asking_at[++depth] = inside;
                continue;
            }
            if (inside != 0) {
                scan(node - first_leaf, inside);
                if (++scans % scans_between_polls == 0 && lanes::must_stop(stop)) return;
            }
            for (; depth > 0 && node % fan == 0; --depth) node = parent(node);
            if (depth > 0) {
                ++node;
                continue;
            }
            if (++sibling == fan) {
                ancestor = parent(ancestor);
                sibling = 1;
            }
            if (ancestor == 0) return;
            node = ((ancestor - 1) ^ sibling) + 1;
        }
    }
};

// Given the values of the leaves, sets those of the other nodes, which may have no points.
template <class Device, class T, class Combine>
void combine_upwards(Device& device, TreeShape shape, T* values, T none, Combine combine) {
    for (Index end = shape.first_leaf; end > 0; end = TreeShape::parent(end)) {
        const Index begin = TreeShape::parent(end);
        device.for_each(end - begin, [=] SHOAL_HD(std::size_t i) {
            const Index first = TreeShape::first_child(begin + static_cast<Index>(i));
            T value = none;
            for (Index child = first; child < first + TreeShape::fan && child < shape.nodes(); ++child) {
                value = combine(value, values[child]);
            }
            values[begin + i] = value;
        });
    }
}

template <int D>
struct Node {
    Box<D> box;
    Period period;
    std::uint64_t weight;
    Index first_leaf;  // no_index if it has no points

    SHOAL_HD static Node none() {
        using Limits = std::numeric_limits<std::int64_t>;
        return {Box<D>::empty(), {Limits::max(), Limits::min()}, 0, no_index};
    }

    SHOAL_HD Node with(const Node& other, Weights weights) const {
        Node both{box,
                  {std::min(period.first, other.period.first), std::max(period.last, other.period.last)},
                  weights.add(weight, other.weight),
                  std::min(first_leaf, other.first_leaf)};
        both.box.include(other.box);
        return both;
    }
};

template <class Device, class S>
struct PointTree {
    RowOrder<Device> order;
    TreeShape shape;
    ArrayOn<Device, typename S::Leaf> leaves;
    ArrayOn<Device, std::int64_t> times;  // by place, if there are any
    ArrayOn<Device, Node<S::dimensions>> nodes;
};

// On the curve, time is one more axis, in which `time_scale` turns a tick into a length.
template <class S, class Device>
RowOrder<Device> curve_order(Device& device, Coordinates points, const std::int64_t* times,
                             double time_scale) {
    constexpr int D = S::dimensions;
    auto order = isolated_last(device, points.rows, [=] SHOAL_HD(std::size_t i) {
        return points.is_finite(i) && (!S::is_cosine || points.square(i) > 0);
    });
    const auto in_space = [=] SHOAL_HD(Index row) { return S::position(points, row); };
    const auto in_space_and_time = [=] SHOAL_HD(Index row) {
        std::array<double, D + 1> point{};
        for (int d = 0; d < D; ++d) point[d] = S::element(points, row, d);
        point[D] = static_cast<double>(times[row]) * time_scale;
        return point;
    };
    if (times == nullptr) {
        spatial::sort_along_curve<D>(device, order, lanes::count, in_space);
    } else if constexpr (S::has_time) {
        spatial::sort_along_curve<D + 1>(device, order, lanes::count, in_space_and_time);
    }
    return order;
}

template <class S, class Device>
PointTree<Device, S> build_tree(Device& device, Coordinates points, Weights weights = {},
                                const std::int64_t* times = nullptr, double time_scale = 0) {
    constexpr int D = S::dimensions;
    device.job().enter("sorting points");
    auto order = curve_order<S>(device, points, times, time_scale);

    device.job().enter("indexing points");
    const TreeShape shape(order.indexed);
    const std::size_t places = std::size_t{shape.leaves} * lanes::count;
    PointTree<Device, S> tree{std::move(order), shape, ArrayOn<Device, typename S::Leaf>(shape.leaves),
                              ArrayOn<Device, std::int64_t>(times != nullptr ? places : 0),
                              ArrayOn<Device, Node<D>>(shape.nodes())};
    const Index* rows = tree.order.rows.data();
    typename S::Leaf* leaves = tree.leaves.data();
    std::int64_t* time_at = tree.times.data();
    Node<D>* nodes = tree.nodes.data();
    device.for_each(places, [=] SHOAL_HD(std::size_t place) {
        const Index row = rows[std::min<std::size_t>(place, shape.points - 1)];
        S::store(leaves[place / lanes::count], place % lanes::count, points, row);
        if (times != nullptr) time_at[place] = times[row];
    });
    device.for_each(shape.leaves, [=] SHOAL_HD(std::size_t leaf) {
        auto node = Node<D>::none();
        for (Index lane = 0; lane < bit_count(shape.present(static_cast<Index>(leaf))); ++lane) {
            const std::size_t place = leaf * lanes::count + lane;
            const std::int64_t time = times != nullptr ? time_at[place] : 0;
            Node<D> point{{}, {time, time}, weights[rows[place]], static_cast<Index>(leaf)};
            for (int d = 0; d < D; ++d) point.box.low[d] = point.box.high[d] = leaves[leaf].x[d][lane];
            node = node.with(point, weights);
        }
        nodes[shape.first_leaf + leaf] = node;
    });
    combine_upwards(device, shape, nodes, Node<D>::none(),
                    [=] SHOAL_HD(const Node<D>& a, const Node<D>& b) { return a.with(b, weights); });
    return tree;
}

}  // namespace shoal::dbscan
