// Chooses the index for Points.
#pragma once

#include "engines/dbscan/dbscan.hpp"
#include "spatial/points/loaded_points.hpp"
#include "spatial/points/metric_space.hpp"
#include "spatial/vectors/vector_index.hpp"

namespace shoal::dbscan {

// Loads the points. If they suit a tree, returns in_tree(space, coordinates), which builds the tree with
// whatever else it needs. Otherwise returns in_vectors(index), for an index with the reduced distance
// `limit`.
template <class Device, class InTree, class InVectors>
auto with_index(Device& device, const Points& given, double limit, InTree in_tree, InVectors in_vectors) {
    const spatial::CartesianPoints cartesian(device.host(), given);
    const Points& points = cartesian.points();
    device.job().enter("loading rows");
    const spatial::LoadedPoints<Device> loaded(device, points);
    if (suits_tree(device.host(), points)) {
        return with_metric_space(points.metric, points.dimensions,
                                 [&](auto space) { return in_tree(space, loaded.coordinates()); });
    }
    auto index = build_vector_index(device, loaded.coordinates(), points.metric, scaling_of(points), limit);
    return in_vectors(index);
}

}  // namespace shoal::dbscan
