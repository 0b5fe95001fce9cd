// DBSCAN and k-distances for Points, on either index. Each device instantiates this once.
#pragma once

#include "engines/dbscan/tree_clusters.hpp"
#include "engines/dbscan/vector_clusters.hpp"
#include "engines/dbscan/with_index.hpp"
#include "spatial/points/tree_k_distances.hpp"
#include "spatial/vectors/vector_k_distances.hpp"

namespace shoal::dbscan {

template <class Device>
Vector<Label> cluster_points(Device& device, const Points& points, const Density& density) {
    assert(density.times.empty() || (points.metric == Metric::euclidean && points.dimensions <= 3));
    const double limit = points.reduced_limit(density.eps);
    return with_index(
        device, points, limit,
        [&]<class S>(S, spatial::Coordinates rows) {
            return cluster_in_tree<S>(device, rows, limit, density);
        },
        [&](spatial::VectorIndex<Device>& index) { return cluster_vectors(device, index, limit, density); });
}

template <class Device>
KDistanceResult k_distances(Device& device, const KDistanceRequest& request) {
    const Points& points = request.points;
    const Index k = request.k;
    assert(k >= 1);
    // Every row is its own nearest, even if it is isolated.
    if (k == 1) return {filled(device.host(), points.rows(), 0.0)};

    auto reduced = filled(device, points.rows(), spatial::too_few_rows);
    with_index(
        device, points, infinity,
        [&]<class S>(S, spatial::Coordinates rows) {
            const auto tree = spatial::build_point_tree<S>(device, rows);
            measure_k_distances(device, tree.view(), k, reduced.data());
        },
        [&](spatial::VectorIndex<Device>& index) { measure_k_distances(device, index, k, reduced.data()); });

    Vector<double> distances = device.download(std::move(reduced));
    device.host().for_each(distances.size(),
                           [&](std::size_t i) { distances[i] = points.true_distance(distances[i]); });
    return {std::move(distances)};
}

}  // namespace shoal::dbscan
