#include "engines/neighbours/neighbour_join.hpp"
#include "spatial/lanes.cuh"
#include "spatial/vectors/gpu_filter.cuh"

namespace shoal::dbscan {

NeighbourResult solve(Gpu& gpu, const NeighbourRequest& request) {
    return find_neighbours(gpu, request);
}

}  // namespace shoal::dbscan
