// Clustering for each kind of row. Each is compiled in a file of its own, once for each device.
#pragma once

#include "engines/dbscan/dbscan.hpp"

namespace shoal::dbscan {

using geometry::Shapes;
using spatial::Points;

// For a handful of rows, any index costs more than it saves. Many partitions are that small.
inline constexpr std::size_t few_rows = 32;

// is_near(i, j) is called for each j < i. It tests only the distance, and not the times.
Vector<Label> cluster_few(std::size_t rows, const Density& density, FunctionRef<bool(Index, Index)> is_near);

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
