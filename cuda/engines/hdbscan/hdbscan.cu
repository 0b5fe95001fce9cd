#include "engines/hdbscan/hdbscan.hpp"
#include "spatial/lanes.cuh"
#include "spatial/vectors/gpu_filter.cuh"

namespace shoal::dbscan {

HdbscanResult solve(Gpu& gpu, const HdbscanRequest& request) {
    return cluster_by_hierarchy(gpu, request);
}

}  // namespace shoal::dbscan
