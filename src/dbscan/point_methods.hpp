// Chooses the method for Points. Each device instantiates this once.
#pragma once

#include "dbscan/tree_clusters.hpp"
#include "dbscan/tree_k_distances.hpp"
#include "dbscan/vectors.hpp"

namespace shoal::dbscan {

using spatial::max_tree_dimensions;

bool suits_tree(Cpu& cpu, const Points& points);

// Geodesic points as Euclidean ones in three dimensions. Always on the host: a GPU's sine is not the same.
Vector<double> earth_centred(Cpu& cpu, const Points& points);

void to_true_distances(Cpu& cpu, const Points& points, Vector<double>& distances);

// Returns in_tree(space, coordinates) or by_filter(coordinates, frame).
template <class Device, class InTree, class ByFilter>
auto with_method(Device& device, Points points, InTree in_tree, ByFilter by_filter) {
    Vector<double> positions;
    if (points.spheroid) {
        positions = earth_centred(device.host(), points);
        points = {3, Metric::euclidean, positions};
    }
    device.job().enter("loading rows");
    const auto doubles = device.upload(points.doubles);
    const auto floats = device.upload(points.floats);
    const auto coordinates = Coordinates::of(points, doubles.data(), floats.data());
    if (!suits_tree(device.host(), points)) return by_filter(coordinates, frame_of(points));
    if (points.metric == Metric::cosine) {
        if (points.dimensions <= 3) return in_tree(Space<3, Metric::cosine>(), coordinates);
        return in_tree(Space<max_tree_dimensions, Metric::cosine>(), coordinates);
    }
    if (points.metric == Metric::manhattan) {
        if (points.dimensions <= 3) return in_tree(Space<3, Metric::manhattan>(), coordinates);
        return in_tree(Space<max_tree_dimensions, Metric::manhattan>(), coordinates);
    }
    if (points.dimensions <= 2) return in_tree(Space<2, Metric::euclidean>(), coordinates);
    if (points.dimensions == 3) return in_tree(Space<3, Metric::euclidean>(), coordinates);
    return in_tree(Space<max_tree_dimensions, Metric::euclidean>(), coordinates);
}

template <class Device>
Vector<Label> cluster_points(Device& device, const Points& points, const Density& density) {
    const double limit = points.reduced_limit(density.eps);
    return with_method(
        device, points,
        [&]<class S>(S, Coordinates rows) { return cluster_in_tree<S>(device, rows, limit, density); },
        [&](Coordinates rows, const Frame& frame) {
            return cluster_vectors(device, rows, points.metric, frame, limit, density);
        });
}

template <class Device>
Vector<double> k_distances_of_points(Device& device, const Points& points, Index k) {
    Vector<double> distances = with_method(
        device, points, [&]<class S>(S, Coordinates rows) { return k_distances_in_tree<S>(device, rows, k); },
        [&](Coordinates rows, const Frame& frame) {
            return k_distances_of_vectors(device, rows, points.metric, frame, k);
        });
    to_true_distances(device.host(), points, distances);
    return distances;
}

}  // namespace shoal::dbscan
