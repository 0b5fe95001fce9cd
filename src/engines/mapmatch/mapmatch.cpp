#include "engines/mapmatch/mapmatch.hpp"

#include "engines/mapmatch/match.hpp"

namespace shoal::mapmatch {
namespace {

// Returns the mean number of labels in a route search, from a sample of the hops between fixes. It assumes a
// city, where that number grows with the square of the hop.
double labels_per_search(const TraceRequest& request) {
    constexpr std::size_t max_samples = 256;
    constexpr double labels_per_square_metre = 1e-3;
    const Vector<TripFix>& fixes = request.traces.fixes;
    const auto links = static_cast<double>(request.network->links.size());
    double labels = 0;
    double samples = 0;
    for (std::size_t i = 1; i < fixes.size(); i += fixes.size() / max_samples + 1) {
        if (fixes[i].trip != fixes[i - 1].trip) continue;
        const Position hop = fixes[i].at - fixes[i - 1].at;
        const double metre = request.traces.trips[fixes[i].trip].metre;
        labels += std::min(labels_per_square_metre * dot(hop, hop) / (metre * metre), links);
        ++samples;
    }
    return labels / std::max(samples, 1.0);
}

}  // namespace

// These are all of the engine's timing constants. They are seconds on one CPU thread and on an H100. A search
// runs on one thread, so large ones keep a GPU waiting however few they are.
Cost estimate(const MatchSize& size) {
    const double searches = size.wants_confidence ? 3 : 1;
    const double labels = searches * size.fixes * size.labels_per_search;
    return {.cpu_seconds = 1e-6 * searches * size.fixes + 120e-9 * labels,
            .gpu_seconds = 30e-3 + 40e-9 * size.fixes + 5e-9 * size.road_points + 2e-9 * labels +
                           1e-3 * size.labels_per_search,
            .gpu_float8_seconds = 2e-9 * size.fixes};
}

Cost estimate(const TraceRequest& request) {
    return estimate({.fixes = static_cast<double>(request.traces.fixes.size()),
                     .labels_per_search = labels_per_search(request),
                     .road_points = static_cast<double>(request.network->points.size()),
                     .wants_confidence = request.wants_confidence});
}

// A thread takes long chunks, because the first few keys of each are swept twice.
MatchedTraces solve(Cpu& cpu, const TraceRequest& request) {
    const SearchTuning tuning{
        .chunk_keys = 256, .search_labels = 4096, .workers = static_cast<std::size_t>(cpu.threads())};
    return match_on(cpu, request, request.tuning.value_or(tuning));
}

}  // namespace shoal::mapmatch
