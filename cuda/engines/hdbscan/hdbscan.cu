#include "engines/hdbscan/hierarchy.hpp"
#include "spatial/lanes.cuh"
#include "spatial/vectors/gpu_filter.cuh"

namespace shoal::hdbscan {

HdbscanResult solve(Gpu& gpu, const HdbscanRequest& request) {
    return cluster_by_hierarchy(gpu, request);
}

}  // namespace shoal::hdbscan
