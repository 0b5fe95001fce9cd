#include "cocluster/cocluster.hpp"

#include "cocluster/components.hpp"
#include "cocluster/match.hpp"

namespace shoal::cocluster {
namespace {

// The layers are read where they lie. A thread takes long stretches of an outline, along which the winding
// number carries over, and a batch stays in the cache.
constexpr Tuning cpu_tuning{.slice_bytes = std::numeric_limits<std::size_t>::max(),
                            .batch_size = std::size_t{1} << 17,
                            .max_unsplit_chunks = 64,
                            .task_chunks = run_chunks};

}  // namespace

ClustersResult solve(Cpu& cpu, const ClustersRequest& request) {
    return clusters_on(cpu, request, request.tuning.value_or(cpu_tuning));
}

OverlapsResult solve(Cpu& cpu, const OverlapsRequest& request) {
    return overlaps_on(cpu, request, request.tuning.value_or(cpu_tuning));
}

ComponentsResult solve(Cpu& cpu, const ComponentsRequest& request) {
    return components_on(cpu, request);
}

}  // namespace shoal::cocluster
