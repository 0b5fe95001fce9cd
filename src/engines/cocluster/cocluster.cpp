#include "engines/cocluster/cocluster.hpp"

#include "engines/cocluster/components.hpp"
#include "engines/cocluster/overlay.hpp"

namespace shoal::cocluster {
namespace {

// The CPU reads the layers in place. A thread takes long ranges of an outline, so that it seldom has to
// search for a winding number, and a batch is small enough to stay in the cache.
constexpr Tuning cpu_tuning{.slice_bytes = std::numeric_limits<std::size_t>::max(),
                            .batch_size = std::size_t{1} << 17,
                            .max_unsplit_chunks = 64,
                            .task_chunks = subtree_chunks};

}  // namespace

ClustersResult solve(Cpu& cpu, const ClustersRequest& request) {
    return clusters_on(cpu, request, request.tuning.value_or(cpu_tuning));
}

OverlapsResult solve(Cpu& cpu, const OverlapsRequest& request) {
    return overlaps_on(cpu, request, request.tuning.value_or(cpu_tuning));
}

std::unique_ptr<Overlay> make_overlay(Cpu& cpu, const MatchRequest& request) {
    return std::make_unique<OverlayOn<Cpu>>(cpu, request, request.tuning.value_or(cpu_tuning));
}

ComponentsResult solve(Cpu& cpu, const ComponentsRequest& request) {
    return components_on(cpu, request);
}

}  // namespace shoal::cocluster
