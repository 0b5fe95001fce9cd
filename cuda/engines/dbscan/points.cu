#include "engines/dbscan/methods.hpp"
#include "engines/dbscan/point_clusters.hpp"
#include "spatial/lanes.cuh"
#include "spatial/vectors/gpu_filter.cuh"

namespace shoal::dbscan {

Vector<Label> cluster(Gpu& gpu, const Points& points, const Density& density) {
    return cluster_points(gpu, points, density);
}

ClusterResult solve(Gpu& gpu, const ClusterRequest& request) {
    return cluster(gpu, request);
}

}  // namespace shoal::dbscan
