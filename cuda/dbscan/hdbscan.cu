#include "dbscan/hdbscan.hpp"
#include "spatial/gpu_filter.cuh"
#include "spatial/lanes.cuh"

namespace shoal::dbscan {

HdbscanResult solve(Gpu& gpu, const HdbscanRequest& request) {
    return cluster_by_hierarchy(gpu, request);
}

}  // namespace shoal::dbscan
