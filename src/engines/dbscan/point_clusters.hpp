// DBSCAN for Points, on either index. Each device instantiates this once.
#pragma once

#include "engines/dbscan/tree_clusters.hpp"
#include "engines/dbscan/vector_clusters.hpp"
#include "spatial/point_index.hpp"

namespace shoal::dbscan {

template <class Device>
Vector<Label> cluster_points(Device& device, const spatial::Points& points, const Density& density) {
    const double limit = points.reduced_limit(density.eps);
    const spatial::LoadedPoints<Device> rows(device, points);
    const auto weights = device.upload(density.weights);
    const auto times = device.upload(density.times);
    // On the curve, eps_time is as long as eps. The bounds keep scaled times finite and distinct.
    const double time_scale =
        std::clamp(density.eps / std::max(static_cast<double>(density.eps_time), 1.0), 1e-200, 1e200);
    const spatial::PointAttributes attributes{weights_of(density, weights.data()),
                                              times.empty() ? nullptr : times.data(), time_scale};
    return with_index(device, points, rows.coordinates(), {limit}, attributes, [&](auto& index) {
        return cluster_index(device, index, limit, attributes.weights, density);
    });
}

}  // namespace shoal::dbscan
