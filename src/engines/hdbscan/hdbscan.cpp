#include "engines/hdbscan/hdbscan.hpp"

#include "spatial/vectors/cpu_filter.hpp"

namespace shoal::dbscan {

// The tests link to this, and compare its tree with scikit-learn's.
template SpanningTree<Cpu> build_spanning_tree(Cpu& device, const Points& points, Index min_points);

HdbscanResult solve(Cpu& cpu, const HdbscanRequest& request) {
    return cluster_by_hierarchy(cpu, request);
}

}  // namespace shoal::dbscan
