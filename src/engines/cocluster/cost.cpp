// All of the engine's timing constants. They are seconds on one CPU thread and on an H100.
#include "engines/cocluster/cocluster.hpp"

namespace shoal::cocluster {

// On the CPU, a vertex of a border that both layers share costs five times as much as any other vertex.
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

}  // namespace shoal::cocluster
