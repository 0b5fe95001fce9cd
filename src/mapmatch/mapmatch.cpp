#include "mapmatch/mapmatch.hpp"

#include "mapmatch/match.hpp"

namespace shoal::mapmatch {

// These are all of the engine's timing constants. They are seconds on one CPU thread and on an H100. The host
// builds the network for either device, and usually only a part of it.
Cost estimate(const MatchSize& size) {
    constexpr double host_threads = 8;
    const double building = 100e-9 * size.unbuilt_points;
    return {.cpu_seconds = building + 1e-6 * size.fixes,
            .gpu_seconds = building / host_threads + 20e-3 + 30e-9 * size.fixes + 5e-9 * size.road_points,
            .gpu_float8_seconds = 2e-9 * size.fixes};
}

Cost estimate(const MatchRequest& request) {
    return estimate({.fixes = static_cast<double>(request.fixes.size()),
                     .road_points = static_cast<double>(request.map.roads().points.size()),
                     .unbuilt_points = static_cast<double>(request.map.unbuilt_points())});
}

// A thread takes long chunks, because the first few keys of each are swept twice.
MatchResult solve(Cpu& cpu, const MatchRequest& request) {
    const Tuning tuning{
        .chunk_keys = 256, .search_labels = 4096, .searches = static_cast<std::size_t>(cpu.threads())};
    return match_on(cpu, request, request.tuning.value_or(tuning));
}

}  // namespace shoal::mapmatch
