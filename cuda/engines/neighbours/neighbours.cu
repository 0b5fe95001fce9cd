#include "engines/neighbours/neighbour_join.hpp"
#include "spatial/lanes.cuh"
#include "spatial/vectors/gpu_filter.cuh"

namespace shoal::neighbours {

NeighbourResult solve(Gpu& gpu, const NeighbourRequest& request) {
    return find_neighbours(gpu, request);
}

KDistanceResult solve(Gpu& gpu, const KDistanceRequest& request) {
    return find_k_distances(gpu, request);
}

}  // namespace shoal::neighbours
