// HDBSCAN* in five steps: core distances, the spanning tree, its dendrogram, the condensed tree, and the
// selection of clusters. Each device instantiates this once.
#pragma once

#include "engines/hdbscan/condensed_tree.hpp"
#include "engines/hdbscan/tree_edges.hpp"
#include "engines/hdbscan/vector_edges.hpp"
#include "spatial/point_index.hpp"
#include "spatial/points/tree_k_distances.hpp"
#include "spatial/vectors/vector_neighbours.hpp"

namespace shoal::hdbscan {

// The tree has no edges if fewer than min_points rows, or fewer than two, are not isolated.
template <class Device>
SpanningTree<Device> build_spanning_tree(Device& device, const spatial::Points& points, Index min_points) {
    auto cores = filled(device, points.rows(), 0.0);
    const spatial::LoadedPoints<Device> loaded(device, points);
    return with_index(device, points, loaded.coordinates(), infinity, {},
                      [&](auto& index) -> SpanningTree<Device> {
                          if (index.size() < std::max(min_points, Index{2})) return {};
                          if (min_points > 1) measure_k_distances(device, index, min_points, cores.data());
                          return span_index(device, index, cores.data());
                      });
}

template <class Device>
CondensedTree build_condensed_tree(Device& device, const HdbscanRequest& request) {
    // The root is never selected, so there are no clusters unless two fit.
    const std::size_t least_rows = 2 * std::size_t{request.min_cluster_size};
    if (request.points.rows() < least_rows) return {};
    SpanningTree<Device> tree = build_spanning_tree(device, request.points, request.min_points);
    const std::span<const Index> rows(tree.rows.data(), tree.edges.empty() ? 0 : tree.edges.size() + 1);
    if (rows.size() < least_rows) return {};
    const auto dendrogram = build_dendrogram(device, std::move(tree.edges));
    return condense(device, dendrogram.view(), rows, request.min_cluster_size);
}

template <class Device>
HdbscanResult cluster_by_hierarchy(Device& device, const HdbscanRequest& request) {
    assert(request.min_cluster_size >= 2 && request.min_points >= 1 && request.eps >= 0);
    return select_clusters(device.host(), build_condensed_tree(device, request), request);
}

}  // namespace shoal::hdbscan
