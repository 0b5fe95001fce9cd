#include "dbscan/neighbour_join.hpp"

#include "spatial/cpu_filter.hpp"

namespace shoal::dbscan {

constexpr std::size_t pair_bytes = sizeof(double) + sizeof(Index);

std::uint64_t room_for_pairs() {
    return host_budget().available() / pair_bytes;
}

void require_room_for_pairs(std::uint64_t pairs, std::uint64_t room) {
    if (pairs <= room) return;
    throw Error(sqlstate::out_of_memory,
                concat("the neighbours need more memory than shoal.memory_limit (",
                       size_text(host_budget().limit()), ")"),
                "Lower k or max_distance, or raise shoal.memory_limit.",
                concat("There are at least ", pairs, " pairs, of ", pair_bytes, " bytes each."));
}

void restore_distances(Cpu& cpu, const Points& points, NeighbourResult& result) {
    const auto restore = [&](std::size_t query) {
        const std::uint64_t end = result.starts[query + 1];
        for (std::uint64_t i = result.starts[query]; i < end; ++i)
            result.distances[i] = points.true_distance(result.distances[i]);
        if (!points.spheroid) return;
        // Different chords can give the same arc, and such rows too are ranked by their numbers.
        for (std::uint64_t first = result.starts[query], i = first + 1; i <= end; ++i) {
            if (i < end && result.distances[i] == result.distances[first]) continue;
            std::ranges::sort(std::span(result.rows).subspan(first, i - first));
            first = i;
        }
    };
    cpu.for_each(result.starts.size() - 1, restore, 64);
}

NeighbourResult solve(Cpu& cpu, const NeighbourRequest& request) {
    return find_neighbours(cpu, request);
}

}  // namespace shoal::dbscan
