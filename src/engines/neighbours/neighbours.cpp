#include "engines/neighbours/neighbour_join.hpp"

#include "core/memory.hpp"
#include "spatial/vectors/cpu_filter.hpp"

namespace shoal::neighbours {
namespace {

constexpr std::size_t pair_bytes = sizeof(double) + sizeof(Index);

struct LongList {
    std::span<double> distances;
    std::span<Index> rows;
};

// Sorts by row and then by distance. The second sort keeps the order of equal distances.
void sort_long_list(Cpu& cpu, LongList list) {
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
        return LongList{std::span(result.distances).subspan(start, size),
                        std::span(result.rows).subspan(start, size)};
    };
    const auto is_long = [&](std::size_t query) { return list_of(query).rows.size() > longest_short_list; };
    const Vector<Index> long_lists = indices_where(cpu, queries, is_long);
    cpu.for_each(long_lists.size(), [&](std::size_t i) { sort_long_list(cpu, list_of(long_lists[i])); }, 1);
}

Cost estimate(const NeighbourRequest& request) {
    const auto size_of = [](const auto& rows) { return static_cast<double>(rows_in(rows)); };
    const auto& queries = request.queries ? *request.queries : request.rows;
    const Cost of_rows = search_cost(request.rows);
    const Cost of_queries = search_cost(queries);
    // In a filter the time follows the product of the two sizes, which the geometric mean gives. Building the
    // indexes takes at least a share of the time for each side alone.
    const auto joined = [&](double Cost::* seconds) {
        const double passes = request.max_distance < infinity ? 4 : 2;
        const double both = passes * std::sqrt(of_rows.*seconds * of_queries.*seconds);
        return both + 0.1 * (of_rows.*seconds + of_queries.*seconds);
    };
    // The size of a radius join is not known beforehand.
    constexpr double usual_neighbours = 30;
    const double k = std::min<double>(
        request.k, request.max_distance < infinity ? usual_neighbours : size_of(request.rows));
    const double pairs = k * size_of(queries);
    return {.cpu_seconds = joined(&Cost::cpu_seconds) + 1e-7 * pairs,
            // One GPU thread keeps the whole heap of a query.
            .gpu_seconds = joined(&Cost::gpu_seconds) + 2e-9 * pairs + 1e-5 * k,
            .gpu_float8_seconds = joined(&Cost::gpu_float8_seconds),
            .max_threads = std::max({of_rows.max_threads, of_queries.max_threads, pairs / 2e4})};
}

NeighbourResult solve(Cpu& cpu, const NeighbourRequest& request) {
    return find_neighbours(cpu, request);
}

KDistanceResult solve(Cpu& cpu, const KDistanceRequest& request) {
    return find_k_distances(cpu, request);
}

}  // namespace shoal::neighbours
