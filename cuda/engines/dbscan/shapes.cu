#include "core/gpu.cuh"
#include "engines/dbscan/methods.hpp"
#include "engines/dbscan/shape_clusters.hpp"
#include "spatial/lanes.cuh"

namespace shoal::dbscan {

Vector<Label> cluster(Gpu& gpu, const Shapes& shapes, const Density& density) {
    return cluster_shapes(gpu, shapes, density);
}

}  // namespace shoal::dbscan
