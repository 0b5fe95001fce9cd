// HDBSCAN* in five steps: core distances, the spanning tree, its dendrogram, the condensed tree, and the
// selection of clusters. Each device instantiates this once.
#pragma once

#include "engines/hdbscan/condensed_tree.hpp"
#include "engines/hdbscan/copies.hpp"
#include "engines/hdbscan/tree_edges.hpp"
#include "engines/hdbscan/vector_edges.hpp"
#include "spatial/point_index.hpp"

namespace shoal::hdbscan {

// No two of the rows are copies, and at least two are not isolated.
template <class Device>
SpanningTree<Device> span_distinct(Device& device, const spatial::Points& points, spatial::Coordinates rows,
                                   CoreRule rule, double* cores) {
    return with_index(device, points, rows, {}, {rule.copies},
                      [&](auto& index) { return span_index(device, index, rule, cores); });
}

// Spans the originals, and then hangs each of the other rows on its original, at their core distance.
template <class Device>
SpanningTree<Device> span_stacks(Device& device, const spatial::Points& points, spatial::Coordinates all,
                                 CoreRule rule, const Index* original, std::span<const Index> others) {
    const auto firsts =
        indices_where(device, all.rows, [=] SHOAL_HD(std::size_t row) { return original[row] == row; });
    const std::span<const Index> first(firsts.data(), firsts.size());
    const auto stacks = static_cast<Index>(first.size());
    ArrayOn<Device, Index> stacks_of_rows(all.rows);
    auto sizes = filled(device, stacks, Index{1});
    Index* stack_of = stacks_of_rows.data();
    Index* size = sizes.data();
    device.for_each(stacks,
                    [=] SHOAL_HD(std::size_t stack) { stack_of[first[stack]] = static_cast<Index>(stack); });
    device.for_each(others.size(), [=]
                    SHOAL_HD(std::size_t i) { atomic::add(size[stack_of[original[others[i]]]], Index{1}); });

    auto cores = filled(device, stacks, 0.0);
    SpanningTree<Device> distinct{{}, filled(device, 1, Index{0})};
    if (stacks > 1) {
        const auto doubles = gather_rows(device, all.doubles, all.dimensions, first);
        const auto floats =
            gather_rows(device, all.doubles == nullptr ? all.floats : nullptr, all.dimensions, first);
        rule.copies.copies = size;
        distinct = span_distinct(
            device, points,
            {doubles.empty() ? nullptr : doubles.data(), floats.data(), all.dimensions, stacks, all.spheroid},
            rule, cores.data());
    }

    SpanningTree<Device> tree{ArrayOn<Device, TreeEdge>(stacks - 1 + others.size()),
                              ArrayOn<Device, Index>(stacks + others.size())};
    ArrayOn<Device, Index> items(stacks);
    Index* item_of = items.data();
    TreeEdge* edge = tree.edges.data();
    Index* row = tree.rows.data();
    const TreeEdge* distinct_edge = distinct.edges.data();
    const Index* stack_at = distinct.rows.data();
    const double* core = cores.data();
    device.for_each(stacks, [=] SHOAL_HD(std::size_t item) {
        item_of[stack_at[item]] = static_cast<Index>(item);
        row[item] = first[stack_at[item]];
        if (item > 0) edge[item - 1] = distinct_edge[item - 1];
    });
    device.for_each(others.size(), [=] SHOAL_HD(std::size_t i) {
        const auto item = static_cast<Index>(stacks + i);
        const Index stack = stack_of[original[others[i]]];
        row[item] = others[i];
        edge[item - 1] = {item_of[stack], item, mutual_reachability(0, core[stack], 0)};
    });
    return tree;
}

// The tree has no edges if fewer than min_points rows, or fewer than two, are not isolated.
template <class Device>
SpanningTree<Device> build_spanning_tree(Device& device, const spatial::Points& points, Index min_points) {
    const CoreRule rule{min_points, {}, points.metric == spatial::Metric::euclidean ? 0.25 : 0.5};
    const spatial::LoadedPoints<Device> loaded(device, points);
    const auto originals = find_originals(device, loaded.coordinates(), points.metric);
    const Index* original = originals.data();
    const auto items =
        sum_over(device, points.rows(), [=] SHOAL_HD(std::size_t row) { return original[row] != no_index; });
    if (items < rule.k()) return {};
    const auto others = indices_where(device, points.rows(), [=] SHOAL_HD(std::size_t row) {
        return original[row] != row && original[row] != no_index;
    });
    if (!others.empty())
        return span_stacks(device, points, loaded.coordinates(), rule, original,
                           {others.data(), others.size()});
    auto cores = filled(device, points.rows(), 0.0);
    return span_distinct(device, points, loaded.coordinates(), rule, cores.data());
}

template <class Device>
CondensedTree build_condensed_tree(Device& device, const HdbscanRequest& request) {
    if (request.points.rows() < std::max(request.min_points, Index{2})) return {};
    SpanningTree<Device> tree = build_spanning_tree(device, request.points, request.min_points);
    if (tree.edges.empty()) return {};
    const auto items = static_cast<Index>(tree.edges.size() + 1);
    const auto dendrogram = build_dendrogram(device, std::move(tree.edges));
    // Rows that are too few for a cluster still have outlier scores.
    return condense(device, dendrogram.view(), tree.rows.data(), request.points.rows(),
                    std::min(request.min_cluster_size, items));
}

template <class Device>
HdbscanResult cluster_by_hierarchy(Device& device, const HdbscanRequest& request) {
    assert(request.min_cluster_size >= 2 && request.min_points >= 1 && request.eps >= 0);
    return select_clusters(device.host(), build_condensed_tree(device, request), request);
}

}  // namespace shoal::hdbscan
