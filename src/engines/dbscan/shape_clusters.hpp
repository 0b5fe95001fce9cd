// DBSCAN on shapes. A BoxTree proposes pairs, their edges decide, and PairLinks makes the clusters.
//
// In the first pass, a shape meets only those that are close to it in the tree's order. Where shapes are
// dense, that already makes long runs of them core and joins them. Later passes, for the other pairs, can
// then skip such a run as a whole.
#pragma once

#include "engines/dbscan/links.hpp"
#include "engines/dbscan/methods.hpp"
#include "spatial/boxes/box_tree.hpp"
#include "spatial/boxes/rank_order.hpp"
#include "spatial/boxes/shape_index.hpp"
#include "spatial/boxes/shape_proximity.hpp"

namespace shoal::dbscan {

using geometry::Box;
using spatial::EdgeIndex;
using spatial::Period;

// Shapes are measured as Euclidean points are, so eps becomes the same limit on the squared distance.
inline double squared_limit(double eps) {
    return Points().reduced_limit(eps);
}

// The items of PairLinks are the tree's leaves. The tree's third axis, if it has one, is time.
template <int Axes>
struct ShapeSearch {
    using Range = typename spatial::BoxTreeView<Axes>::Range;
    static constexpr bool is_timed = Axes == 3;

    spatial::BoxTreeView<Axes> tree;
    const Index* rows;
    const Index* copies;  // This is the result of number_copies().
    EdgeIndex edges;
    const std::int64_t* times;
    std::int64_t eps_time;
    double limit;

    SHOAL_HD static Box<2> in_plane(const Box<Axes>& box) {
        return {{box.low[0], box.low[1]}, {box.high[0], box.high[1]}};
    }

    // Links a leaf to its neighbours in the ranges that pass is_wanted(range, a member of the leaf's set).
    template <class IsWanted>
    SHOAL_HD void link(Index leaf, const PairLinks& links, IsWanted is_wanted) const {
        const Index row = rows[leaf];
        const spatial::VertexRange own = edges.of(row);
        if (own.size() == 0) return;
        const Box<2> own_box = in_plane(tree.nodes[leaf]);
        const Period period = is_timed ? Period::around(times[row], eps_time) : Period{};
        Index member = leaf;
        Index measured_run = no_index;
        bool is_near = false;
        const auto enter = [&](const Box<Axes>& box, Range range) {
            if (is_timed && (box.high[Axes - 1] < static_cast<double>(period.first) ||
                             box.low[Axes - 1] > static_cast<double>(period.last))) {
                return false;
            }
            if (box.low[0] > box.high[0] || squared_distance(own_box, in_plane(box)) > limit) return false;
            const Index other = rows[range.begin];
            // The smaller shape handles the pair, so the many that are near a large shape share the work.
            if (range.end - range.begin == 1 &&
                (!comes_first(edges, row, other) || (is_timed && !period.holds(times[other])))) {
                return false;
            }
            if (!is_wanted(range, member)) return false;
            const Index run = copies[range.begin];
            if (run != copies[range.end - 1]) return true;
            if (std::exchange(measured_run, run) != run) {
                is_near = own.size() <= edges.of(other).size() && !edges.stop.requested() &&
                          are_near(edges, own, own_box, edges.of(other), in_plane(box), limit);
            }
            return is_near;
        };
        tree.search(enter, [&](Index other) {
            links.add(leaf, other);
            return !edges.stop.requested();
        });
    }
};

// Returns how many leaves on either side of a shape make it core in a dense place.
inline std::size_t core_window(Cpu& cpu, const Density& density) {
    const double lightest = cpu.reduce(
        density.weights.size(), density.weights.empty() ? 1 : infinity,
        [&](std::size_t row) { return density.weights[row]; },
        [](double a, double b) { return std::min(a, b); });
    const double enough = density.min_points == 0 ? 0 : density.min_points / lightest;
    return 32 + 2 * static_cast<std::size_t>(std::min<double>(enough, max_rows));
}

// Each pass links the leaves that are at most a window apart in the order. The window grows in steps up to
// `enough`, because heavier shapes become core in a smaller one. The last pass takes all pairs that are left.
template <class Device, int Axes>
void link_shapes(Device& device, ShapeSearch<Axes> search, PairLinks links, std::size_t enough) {
    using Range = typename ShapeSearch<Axes>::Range;
    const std::size_t n = search.tree.leaves;
    // A run is a range of leaves that are all in one set. run_of numbers the runs.
    ArrayOn<Device, Index> runs(n);
    Index* run_of = runs.data();
    for (std::size_t done = 0, window = std::min<std::size_t>(enough, 256); done < n;) {
        device.job().enter("comparing shapes", window < n ? 0 : 1, 2);
        device.for_each(n, [=] SHOAL_HD(std::size_t leaf) {
            auto member = static_cast<Index>(leaf);
            run_of[leaf] = leaf + 1 < n && links.are_joined(member, static_cast<Index>(leaf + 1)) ? 0 : 1;
        });
        device.exclusive_scan(runs);
        const auto link = [=] SHOAL_HD(std::size_t leaf) {
            search.link(static_cast<Index>(leaf), links, [&](Range range, Index& member) {
                if (range.begin > leaf + window || leaf >= range.end + window) return false;
                if (leaf <= range.begin + done && range.end <= leaf + done + 1) return false;
                return run_of[range.begin] != run_of[range.end - 1] || !links.are_joined(member, range.begin);
            });
        };
        device.for_each(n, link, 8);
        done = std::exchange(window, window < enough ? std::min(16 * window, enough) : n);
    }
}

// Space and time have no common unit, so with a third axis the order comes from ranks.
template <class Device, int Axes>
ArrayOn<Device, Index> order_of_leaves(Device& device, EdgeIndex edges, std::span<const Box<Axes>> boxes) {
    if constexpr (Axes == 2) {
        return spatial::order_of_shapes(device, edges, boxes, spatial::BoxTreeView<2>::fan).rows;
    } else {
        return spatial::order_of_ranks(device, boxes);
    }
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
    const spatial::BoxTree<Device, Axes> tree(device, all, order_of_leaves(device, edges, all));
    const auto copies = spatial::number_copies(device, edges, tree.order());

    const ShapeSearch<Axes> search{.tree = tree.view(),
                                   .rows = tree.order().data(),
                                   .copies = copies.data(),
                                   .edges = edges,
                                   .times = times,
                                   .eps_time = density.eps_time,
                                   .limit = squared_limit(density.eps)};
    const std::size_t window = core_window(device.host(), density);
    const auto weights = device.upload(density.weights);
    return cluster_pairs(device, tree.order(), weights_of(density, weights.data()), density.min_points,
                         [&](const PairLinks& links) { link_shapes(device, search, links, window); });
}

template <class Device>
Vector<Label> cluster_shapes(Device& device, const Shapes& shapes, const Density& density) {
    const auto loaded = spatial::index_edges(device, shapes);
    const EdgeIndex edges = loaded.edges;
    return density.times.empty() ? cluster_in_box_tree<2>(device, edges, shapes.rows(), density)
                                 : cluster_in_box_tree<3>(device, edges, shapes.rows(), density);
}

}  // namespace shoal::dbscan
