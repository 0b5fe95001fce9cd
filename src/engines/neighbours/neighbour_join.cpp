#include "engines/neighbours/neighbour_join.hpp"

#include "core/reclaim.hpp"
#include "spatial/vectors/cpu_filter.hpp"

namespace shoal::dbscan {
namespace {

constexpr std::size_t pair_bytes = sizeof(double) + sizeof(Index);

struct List {
    std::span<double> distances;
    std::span<Index> rows;
};

// Sorts by row and then by distance. The second sort keeps the order of equal distances.
void sort_long_list(Cpu& cpu, List list) {
    const std::size_t size = list.rows.size();
    Vector<Index> order = indices(cpu, size);
    Vector<Index> rows = gather(cpu, list.rows.data(), order);
    cpu.sort_pairs(rows, order);
    Vector<std::uint64_t> keys(size);
    cpu.for_each(size, [&](std::size_t i) { keys[i] = sort_key(list.distances[order[i]]); });
    cpu.sort_pairs(keys, rows);
    cpu.for_each(size, [&](std::size_t i) {
        list.distances[i] = from_sort_key(keys[i]);
        list.rows[i] = rows[i];
    });
}

// Sorts each run of equal distances by row.
void sort_ties(List list) {
    for (std::size_t first = 0, i = 1; i <= list.rows.size(); ++i) {
        if (i < list.rows.size() && list.distances[i] == list.distances[first]) continue;
        std::ranges::sort(list.rows.subspan(first, i - first));
        first = i;
    }
}

}  // namespace

std::uint64_t room_for_pairs() {
    return (host_budget().available() + reclaimable_bytes) / pair_bytes;
}

void require_room_for_pairs(std::uint64_t pairs, std::uint64_t room) {
    if (pairs <= room) return;
    throw Error(sqlstate::out_of_memory,
                concat("the neighbours need more memory than shoal.memory_limit (",
                       size_text(host_budget().limit()), ")"),
                "Lower k or max_distance, or raise shoal.memory_limit.",
                concat("There are at least ", pairs, " pairs, of ", pair_bytes, " bytes each."));
}

void finish_lists(Cpu& cpu, const Points& points, NeighbourResult& result) {
    cpu.job().enter("ranking neighbours");
    cpu.for_each(result.distances.size(),
                 [&](std::size_t i) { result.distances[i] = points.true_distance(result.distances[i]); });
    const std::size_t queries = result.starts.size() - 1;
    const auto list_of = [&](std::size_t query) {
        const std::size_t start = result.starts[query];
        const std::size_t size = result.starts[query + 1] - start;
        return List{std::span(result.distances).subspan(start, size),
                    std::span(result.rows).subspan(start, size)};
    };
    const auto is_long = [&](std::size_t query) { return list_of(query).rows.size() > longest_short_list; };
    const Vector<Index> long_lists = indices_where(cpu, queries, is_long);
    cpu.for_each(long_lists.size(), [&](std::size_t i) { sort_long_list(cpu, list_of(long_lists[i])); }, 1);
    // On a spheroid, different chords can give the same arc.
    if (!points.spheroid) return;
    const auto sort_short = [&](std::size_t query) {
        if (!is_long(query)) sort_ties(list_of(query));
    };
    cpu.for_each(queries, sort_short, 64);
}

NeighbourResult solve(Cpu& cpu, const NeighbourRequest& request) {
    return find_neighbours(cpu, request);
}

}  // namespace shoal::dbscan
