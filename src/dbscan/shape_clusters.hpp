// DBSCAN on shapes. A BoxTree proposes pairs, their edges decide, and Links makes the clusters.
//
// There are two passes. In the first, a shape meets only those that are close to it in the tree's order.
// Where shapes are dense, that already makes long runs of them core and joins them. The second pass, for all
// other pairs, can then skip such a run as a whole.
#pragma once

#include "dbscan/links.hpp"
#include "spatial/box_tree.hpp"
#include "spatial/period.hpp"
#include "spatial/rank_order.hpp"
#include "spatial/shape_proximity.hpp"

namespace shoal::dbscan {

using geometry::Box;
using spatial::EdgeIndex;
using spatial::Period;

// Shapes are measured as Euclidean points are, so eps becomes the same limit on the squared distance.
inline double squared_limit(double eps) {
    return Points{.metric = Metric::euclidean}.reduced_limit(eps);
}

// The items of Links are the tree's leaves. The tree's third axis, if it has one, is time.
template <int Axes>
struct ShapeSearch {
    using Range = typename spatial::BoxTreeView<Axes>::Range;
    static constexpr bool is_timed = Axes == 3;

    spatial::BoxTreeView<Axes> tree;
    const Index* rows;
    EdgeIndex edges;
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
        const spatial::VertexRange own = edges.of(row);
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
            // The smaller shape handles the pair, so the many that are near a large shape share the work.
            if (comes_first(edges, row, rows[other]) && (!is_timed || period.holds(times[rows[other]])) &&
                !links.are_joined(member, other) &&
                are_near(edges, own, own_box, edges.of(rows[other]), in_plane(tree.nodes[other]), limit)) {
                links.add(leaf, other);
            }
            return !edges.stop.requested();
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
    // A run is a range of leaves that are all in one set. run_of numbers the runs.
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

template <int Axes, class Device>
Vector<Label> cluster_in_box_tree(Device& device, EdgeIndex edges, std::size_t rows, const Density& density) {
    const auto row_times = device.upload(density.times);
    const std::int64_t* times = row_times.data();
    ArrayOn<Device, Box<Axes>> boxes(rows);
    Box<Axes>* box = boxes.data();
    device.for_each(rows, [=] SHOAL_HD(std::size_t row) {
        const Box<2> around = edges.box_around(edges.of(static_cast<Index>(row)));
        for (int d = 0; d < Axes; ++d) {
            box[row].low[d] = d < 2 ? around.low[d % 2] : static_cast<double>(times[row]);
            box[row].high[d] = d < 2 ? around.high[d % 2] : box[row].low[d];
        }
    });
    const std::span<const Box<Axes>> all(box, rows);
    const spatial::BoxTree<Device, Axes> tree(
        device, all,
        Axes == 2 ? spatial::order_of_centres(device, all) : spatial::order_of_ranks(device, all));

    const ShapeSearch<Axes> search{.tree = tree.view(),
                                   .rows = tree.order().data(),
                                   .edges = edges,
                                   .times = times,
                                   .eps_time = density.eps_time,
                                   .limit = squared_limit(density.eps)};
    // In a dense place, a window of this size holds enough neighbours to make a shape core.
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
    ArrayOn<Device, Box<2>> edge_boxes(spatial::edge_box_count(vertices.size()));
    const EdgeIndex edges =
        spatial::index_edges(device, {vertices.data(), vertices.size()}, starts.data(), edge_boxes.data());
    return density.times.empty() ? cluster_in_box_tree<2>(device, edges, shapes.rows(), density)
                                 : cluster_in_box_tree<3>(device, edges, shapes.rows(), density);
}

}  // namespace shoal::dbscan
