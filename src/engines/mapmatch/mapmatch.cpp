#include "engines/mapmatch/mapmatch.hpp"

#include "engines/mapmatch/match.hpp"

namespace shoal::mapmatch {
namespace {

// Returns the mean number of labels in a route search, from a sample of the hops between fixes. It assumes a
// city, where that number grows with the square of the hop.
double labels_per_search(const MatchRequest& request) {
    constexpr std::size_t max_samples = 256;
    constexpr double labels_per_square_metre = 1e-3;
    const Roads& roads = request.map.roads();
    const std::size_t stride = request.fixes.size() / max_samples + 1;
    double labels = 0;
    double samples = 0;
    for (std::size_t i = 1; i < request.fixes.size(); i += stride) {
        const Point from = request.fixes[i - 1].point;
        const Point to = request.fixes[i].point;
        if (!is_on(roads.surface, from) || !is_on(roads.surface, to) ||
            std::ranges::binary_search(request.trace_starts, i))
            continue;
        const Position hop = position_of(roads.surface, to) - position_of(roads.surface, from);
        labels += std::min(labels_per_square_metre * dot(hop, hop), static_cast<double>(roads.roads.size()));
        ++samples;
    }
    return labels / std::max(samples, 1.0);
}

}  // namespace

// These are all of the engine's timing constants. They are seconds on one CPU thread and on an H100. The host
// builds the network for either device, and usually only a part of it. A search runs on one thread, so large
// ones keep a GPU waiting however few they are.
Cost estimate(const MatchSize& size) {
    constexpr double host_threads = 8;
    const double building = 100e-9 * size.unbuilt_points;
    const double labels = size.fixes * size.labels_per_search;
    return {.cpu_seconds = building + 1e-6 * size.fixes + 120e-9 * labels,
            .gpu_seconds = building / host_threads + 30e-3 + 40e-9 * size.fixes + 5e-9 * size.road_points +
                           2e-9 * labels + 1e-3 * size.labels_per_search,
            .gpu_float8_seconds = 2e-9 * size.fixes};
}

Cost estimate(const MatchRequest& request) {
    return estimate({.fixes = static_cast<double>(request.fixes.size()),
                     .labels_per_search = labels_per_search(request),
                     .road_points = static_cast<double>(request.map.roads().points.size()),
                     .unbuilt_points = static_cast<double>(request.map.unbuilt_points())});
}

// A thread takes long chunks, because the first few keys of each are swept twice.
MatchResult solve(Cpu& cpu, const MatchRequest& request) {
    const Tuning tuning{
        .chunk_keys = 256, .search_labels = 4096, .workers = static_cast<std::size_t>(cpu.threads())};
    return match_on(cpu, request, request.tuning.value_or(tuning));
}

}  // namespace shoal::mapmatch
