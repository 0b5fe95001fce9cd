#include "core/gpu.cuh"
#include "engines/mapmatch/match.hpp"

namespace shoal::mapmatch {

// Short chunks give the GPU many threads. Few searches outgrow their space when fixes are seconds apart. The
// searches' registers limit the number of warps that run at once.
MatchedTraces solve(Gpu& gpu, const TraceRequest& request) {
    constexpr std::size_t warps_per_multiprocessor = 32;
    const SearchTuning tuning{.chunk_keys = 16,
                              .search_labels = 128,
                              .workers = warps_per_multiprocessor * gpu.properties().multiProcessorCount,
                              .lanes = warp_size};
    return match_on(gpu, request, request.tuning.value_or(tuning));
}

}  // namespace shoal::mapmatch
