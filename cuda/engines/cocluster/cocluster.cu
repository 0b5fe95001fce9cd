#include "core/gpu.cuh"
#include "engines/cocluster/components.hpp"
#include "engines/cocluster/overlay.hpp"
#include "spatial/lanes.cuh"

namespace shoal::cocluster {
namespace {

// A thread takes one chunk, so that the lanes of a warp take neighbouring edges down the same nodes. Each
// layer may fill three eighths of the memory, and the pairs may fill the rest. The GPU measures pairs so fast
// that only a large nest is worth the host's time to partition it.
Tuning tuning_for(const Gpu& gpu, const MatchRequest& request) {
    const std::size_t eighth = gpu.available_bytes() / 8;
    return request.tuning.value_or(
        Tuning{.slice_bytes = 3 * eighth,
               .batch_size = std::clamp<std::size_t>(2 * eighth / pair_bytes, 1, std::size_t{1} << 23),
               .max_unsplit_chunks = 2,
               .task_chunks = 1,
               .min_nest_size = 512});
}

}  // namespace

ClustersResult solve(Gpu& gpu, const ClustersRequest& request) {
    return clusters_on(gpu, request, tuning_for(gpu, request));
}

OverlapsResult solve(Gpu& gpu, const OverlapsRequest& request) {
    return overlaps_on(gpu, request, tuning_for(gpu, request));
}

std::unique_ptr<Overlay> make_overlay(Gpu& gpu, const MatchRequest& request) {
    return std::make_unique<OverlayOn<Gpu>>(gpu, request, tuning_for(gpu, request));
}

ComponentsResult solve(Gpu& gpu, const ComponentsRequest& request) {
    return components_on(gpu, request);
}

}  // namespace shoal::cocluster
