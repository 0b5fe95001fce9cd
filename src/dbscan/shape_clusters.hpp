// DBSCAN on shapes: a BoxTree proposes pairs, their edges decide, and Links does the rest.
//
// A shape first meets those next to it in the tree's order. Where shapes are dense, that already makes long
// runs of them core and joins them, and the search for the others passes over such a run as a whole.
#pragma once

#include "dbscan/links.hpp"
#include "dbscan/outlines.hpp"
#include "spatial/box_tree.hpp"

namespace shoal::dbscan {

// The items are the tree's leaves. Its third axis, if it has one, is time.
template <int Axes>
struct ShapeSearch {
    using Range = typename spatial::BoxTreeView<Axes>::Range;
    static constexpr bool is_timed = Axes == 3;

    spatial::BoxTreeView<Axes> tree;
    const Index* rows;
    Outlines outlines;
    const std::int64_t* times;
    std::int64_t eps_time;
    double limit;

    SHOAL_HD static Box<2> in_plane(const Box<Axes>& box) {
        return {{box.low[0], box.low[1]}, {box.high[0], box.high[1]}};
    }

    // Links a leaf to its neighbours in the ranges that pass is_wanted(range, a member of the leaf's set).
    template <class IsWanted>
    SHOAL_HD void link(Index leaf, const Links& links, IsWanted is_wanted) const {
        const Index row = rows[leaf];
        const Outline own = outlines.of(row);
        if (own.size() == 0) return;
        const Box<2> own_box = in_plane(tree.nodes[leaf]);
        const Period period = is_timed ? Period::around(times[row], eps_time) : Period{};
        Index member = leaf;
        const auto enter = [&](const Box<Axes>& box, Range range) {
            if (is_timed && (box.high[Axes - 1] < static_cast<double>(period.first) ||
                             box.low[Axes - 1] > static_cast<double>(period.last))) {
                return false;
            }
            return box.low[0] <= box.high[0] && squared_distance(own_box, in_plane(box)) <= limit &&
                   is_wanted(range, member);
        };
        tree.search(enter, [&](Index other) {
            // The smaller shape sees to the pair, so the many that are near a large one share its work.
            if (outlines.comes_first(row, rows[other]) && (!is_timed || period.holds(times[rows[other]])) &&
                !links.are_joined(member, other) &&
                outlines.are_near(own, own_box, outlines.of(rows[other]), in_plane(tree.nodes[other]),
                                  limit)) {
                links.add(leaf, other);
            }
            return !outlines.stop.requested();
        });
    }
};

// Links the leaves that are at most `window` apart in the order, then the others.
template <class Device, int Axes>
void link_shapes(Device& device, ShapeSearch<Axes> search, Links links, std::size_t window) {
    using Range = typename ShapeSearch<Axes>::Range;
    constexpr std::size_t grain = 8;
    const std::size_t n = search.tree.leaves;
    device.job().enter("comparing shapes", 0, 2);
    const auto link_close = [=] SHOAL_HD(std::size_t leaf) {
        search.link(static_cast<Index>(leaf), links, [&](Range range, Index& /*member*/) {
            return range.begin <= leaf + window && leaf < range.end + window;
        });
    };
    device.for_each(n, link_close, grain);
    if (n <= window) return;

    device.job().enter("comparing shapes", 1, 2);
    ArrayOn<Device, Index> runs(n);
    Index* run_of = runs.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t leaf) {
        auto member = static_cast<Index>(leaf);
        run_of[leaf] = leaf + 1 < n && links.are_joined(member, static_cast<Index>(leaf + 1)) ? 0 : 1;
    });
    device.exclusive_scan(runs);
    const auto link_distant = [=] SHOAL_HD(std::size_t leaf) {
        search.link(static_cast<Index>(leaf), links, [&](Range range, Index& member) {
            if (leaf <= range.begin + window && range.end <= leaf + window + 1) return false;
            return run_of[range.begin] != run_of[range.end - 1] || !links.are_joined(member, range.begin);
        });
    };
    device.for_each(n, link_distant, grain);
}

// Sorts boxes along the curve by the ranks of their centres on each axis. Space and time have no common unit,
// and eps cannot supply one as it does for points, because shapes may be far larger than eps.
template <class Device, int Axes>
ArrayOn<Device, Index> order_of_ranks(Device& device, std::span<const Box<Axes>> boxes) {
    const std::size_t n = boxes.size();
    ArrayOn<Device, std::array<double, Axes>> all_ranks(n);
    std::array<double, Axes>* ranks = all_ranks.data();
    for (int d = 0; d < Axes; ++d) {
        ArrayOn<Device, std::uint64_t> keys(n);
        std::uint64_t* key = keys.data();
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            const bool is_empty = boxes[i].low[d] > boxes[i].high[d];
            key[i] = is_empty ? 0 : sort_key(boxes[i].low[d] / 2 + boxes[i].high[d] / 2);
        });
        auto by_centre = indices(device, n);
        device.sort_pairs(keys, by_centre);
        const std::uint64_t* sorted = keys.data();
        const Index* box = by_centre.data();
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            // Equal centres share a rank, or else a row of boxes would be shuffled along this axis.
            const auto is_lower = [&](std::size_t j) { return sorted[j] < sorted[i]; };
            const std::size_t rank =
                i == 0 || is_lower(i - 1) ? i : partition_point(std::size_t{0}, i, is_lower);
            ranks[box[i]][d] = static_cast<double>(rank);
        });
    }
    spatial::RowOrder<Device> order{indices(device, n), static_cast<Index>(n)};
    spatial::sort_along_curve<Axes>(device, order, spatial::BoxTreeView<Axes>::fan,
                                    [=] SHOAL_HD(Index i) { return ranks[i]; });
    return std::move(order.rows);
}

template <int Axes, class Device>
Vector<Label> cluster_outlines(Device& device, Outlines outlines, std::size_t rows, const Density& density) {
    const auto row_times = device.upload(density.times);
    const std::int64_t* times = row_times.data();
    ArrayOn<Device, Box<Axes>> boxes(rows);
    Box<Axes>* box = boxes.data();
    device.for_each(rows, [=] SHOAL_HD(std::size_t row) {
        const Box<2> around = outlines.box_around(outlines.of(static_cast<Index>(row)));
        for (int d = 0; d < Axes; ++d) {
            box[row].low[d] = d < 2 ? around.low[d % 2] : static_cast<double>(times[row]);
            box[row].high[d] = d < 2 ? around.high[d % 2] : box[row].low[d];
        }
    });
    const std::span<const Box<Axes>> all(box, rows);
    const spatial::BoxTree<Device, Axes> tree(
        device, all, Axes == 2 ? spatial::order_of_centres(device, all) : order_of_ranks(device, all));

    const ShapeSearch<Axes> search{.tree = tree.view(),
                                   .rows = tree.order().data(),
                                   .outlines = outlines,
                                   .times = times,
                                   .eps_time = density.eps_time,
                                   .limit = Points().reduced_limit(density.eps)};
    const std::size_t window = 32 + 2 * std::size_t{density.min_points};
    return cluster_pairs(device, tree.order(), density,
                         [&](const Links& links) { link_shapes(device, search, links, window); });
}

template <class Device>
Vector<Label> cluster_shapes(Device& device, const Shapes& shapes, const Density& density) {
    device.job().enter("loading rows");
    const auto vertices = device.upload(shapes.vertices);
    const auto starts = device.upload(shapes.starts);

    device.job().enter("indexing shapes");
    ArrayOn<Device, Box<2>> edge_boxes(edge_box_count(vertices.size()));
    const Outlines outlines =
        index_edges(device, {vertices.data(), vertices.size()}, starts.data(), edge_boxes.data());
    return density.times.empty() ? cluster_outlines<2>(device, outlines, shapes.rows(), density)
                                 : cluster_outlines<3>(device, outlines, shapes.rows(), density);
}

}  // namespace shoal::dbscan
