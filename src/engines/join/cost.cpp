// All of the engine's timing constants. They are seconds on one CPU thread and on an H100.
#include "engines/join/index.hpp"

namespace shoal::join {

double index_seconds(const JoinSize& size) {
    return 100e-9 * size.indexed_rows + 100e-9 * std::max(size.indexed_vertices - size.indexed_rows, 0.0);
}

// A vertex has 16 bytes in the value. The peak comes while polygons are proven valid, on a copy.
std::size_t index_bytes(std::size_t rows, std::size_t geometry_bytes) {
    constexpr std::size_t most_shortlist_bytes = sizeof(Shortlist) << 16;
    return 200 * rows + 4 * geometry_bytes + std::min(32 * sizeof(Shortlist) * rows, most_shortlist_bytes);
}

// The GPU gets a copy of the index for each request. It also gives each streamed row a single thread.
Cost estimate(const JoinSize& size) {
    const double levels = std::log2(size.indexed_rows + 2);
    const double further_vertices = std::max(size.streamed_vertices - size.streamed_rows, 0.0);
    const double search_seconds = (40e-9 + 0.1e-9 * levels * levels * levels) * size.streamed_rows;
    const double cpu_seconds = search_seconds + 100e-9 * further_vertices;
    const double bytes = 70 * size.indexed_rows + 40 * size.indexed_vertices + 20 * size.streamed_rows +
                         30 * size.streamed_vertices;
    return {.cpu_seconds = cpu_seconds,
            .gpu_seconds =
                2e-3 + bytes / 10e9 + cpu_seconds / 200 + 20e-6 * further_vertices / (size.streamed_rows + 1),
            .gpu_float8_seconds = cpu_seconds / 2000,
            .max_threads = size.streamed_rows};
}

Cost estimate(const JoinRequest& request) {
    const auto probes = static_cast<double>(request.cursor.probes.size());
    const auto streamed_rows = static_cast<double>(std::max<std::size_t>(request.streamed.size(), 1));
    const PreparedRows& indexed = request.index.side;
    Cost cost = estimate(JoinSize{
        .indexed_rows = static_cast<double>(indexed.size()),
        .indexed_vertices = static_cast<double>(indexed.points().size()),
        .streamed_rows = probes,
        .streamed_vertices = static_cast<double>(request.streamed.points().size()) * probes / streamed_rows});
    if (request.cursor.uses_hash || !request.index.shortlists.empty()) cost.cpu_seconds /= 2;
    // Probes that an earlier request has left unfinished are likely to fill this one too.
    if (probes > 0 && request.cursor.probes.front().leaf > 0) {
        const double pairs = static_cast<double>(request.most_pairs);
        cost.cpu_seconds += 30e-9 * pairs;
        cost.gpu_seconds += 1e-9 * pairs + 2e-6 * pairs / probes;
    }
    return cost;
}

}  // namespace shoal::join
