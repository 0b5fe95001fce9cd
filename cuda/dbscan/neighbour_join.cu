#include "dbscan/neighbour_join.hpp"
#include "spatial/gpu_filter.cuh"
#include "spatial/lanes.cuh"

namespace shoal::dbscan {

NeighbourResult solve(Gpu& gpu, const NeighbourRequest& request) {
    return find_neighbours(gpu, request);
}

}  // namespace shoal::dbscan
