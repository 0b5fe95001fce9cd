#include "engines/hdbscan/hierarchy.hpp"
#include "spatial/vectors/cpu_filter.hpp"

namespace shoal::hdbscan {

// The tests link to this, and compare its tree with scikit-learn's.
template SpanningTree<Cpu> build_spanning_tree(Cpu& device, const spatial::Points& points, Index min_points);

Cost estimate(const HdbscanRequest& request) {
    // The spanning tree takes a few times as long as the k-distances, and its rounds launch many kernels.
    Cost cost = k_distance_cost(request.points, request.min_points);
    cost.cpu_seconds *= 4;
    cost.gpu_seconds = 4 * cost.gpu_seconds + 2e-2;
    cost.gpu_float8_seconds *= 4;
    return cost;
}

HdbscanResult solve(Cpu& cpu, const HdbscanRequest& request) {
    return cluster_by_hierarchy(cpu, request);
}

}  // namespace shoal::hdbscan
