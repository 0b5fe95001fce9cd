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

// The constants are seconds on one CPU thread and on an H100. On the CPU, a vertex of a border that both
// layers share costs five times as much as any other vertex.
Cost estimate(const LayerTotals& size) {
    return {.cpu_seconds = 1e-6 * size.rows + 120e-9 * size.vertices,
            .gpu_seconds = 3e-3 + 23e-9 * size.rows + 1.2e-9 * size.vertices,
            .gpu_float8_seconds = 0.05e-9 * size.vertices};
}

Cost estimate(const MatchRequest& request) {
    return estimate({.rows = static_cast<double>(request.a.rows() + request.b.rows()),
                     .vertices = static_cast<double>(request.a.points.size() + request.b.points.size())});
}

Cost estimate(const ComponentsRequest& request) {
    const auto links = static_cast<double>(request.links);
    return {.cpu_seconds = 60e-9 * links, .gpu_seconds = 2e-3 + 2e-9 * links};
}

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
