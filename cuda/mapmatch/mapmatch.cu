#include "core/gpu.cuh"
#include "mapmatch/match.hpp"

namespace shoal::mapmatch {

// Short chunks give the GPU many threads. Few searches outgrow their space when fixes are seconds apart.
MatchResult solve(Gpu& gpu, const MatchRequest& request) {
    constexpr Tuning tuning{.chunk_keys = 16, .search_labels = 256, .searches = std::size_t{1} << 16};
    return match_on(gpu, request, request.tuning.value_or(tuning));
}

}  // namespace shoal::mapmatch
