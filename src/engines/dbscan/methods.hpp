// Clustering for each kind of row. Each is compiled in a file of its own, once for each device.
#pragma once

#include "engines/dbscan/dbscan.hpp"

namespace shoal::dbscan {

Vector<Label> cluster(Cpu& cpu, const Points& points, const Density& density);
Vector<Label> cluster(Gpu& gpu, const Points& points, const Density& density);
Vector<Label> cluster(Cpu& cpu, const Shapes& shapes, const Density& density);
Vector<Label> cluster(Gpu& gpu, const Shapes& shapes, const Density& density);

template <class Device>
ClusterResult cluster(Device& device, const ClusterRequest& request) {
    const Density& density = request.density;
    const auto cluster_rows = [&](const auto& rows) {
        assert(density.weights.empty() || density.weights.size() == rows.rows());
        assert(density.times.empty() || density.times.size() == rows.rows());
        return cluster(device, rows, density);
    };
    return {std::visit(cluster_rows, request.rows)};
}

}  // namespace shoal::dbscan
