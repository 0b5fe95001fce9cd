// Joins queries to their nearest rows, on any of the three indexes. Each device instantiates this once.
//
// The size of each query's list is found first, so the result takes no more memory than it needs and one that
// is too large is refused early. Each list then serves as its query's heap.
#pragma once

#include "engines/neighbours/neighbours.hpp"
#include "spatial/boxes/shape_neighbours.hpp"
#include "spatial/point_index.hpp"
#include "spatial/points/tree_k_distances.hpp"
#include "spatial/points/tree_neighbours.hpp"
#include "spatial/vectors/vector_k_distances.hpp"

namespace shoal::neighbours {

using spatial::NeighbourLimits;
using spatial::Points;

// Returns how many pairs fit in shoal.memory_limit.
std::uint64_t room_for_pairs();
void require_room_for_pairs(std::uint64_t pairs, std::uint64_t room);

// One thread of the device sorts a list of up to this length. A longer one would keep it from stopping in
// time.
inline constexpr Index longest_short_list = 1024;

// Turns the result's reduced distances into those of the points' metric, and sorts the long lists.
void finish_lists(Cpu& cpu, const Points& points, NeighbourResult& result);

// Sets sizes[row] for each query that is not isolated.
template <class Device, class Search>
void size_lists(Device& device, Search search, NeighbourLimits limits, std::uint64_t* sizes) {
    const std::span<const Index> queries = search.query_rows();
    if (queries.empty() || search.indexed() == 0) return;
    const std::uint64_t room = room_for_pairs();
    if (limits.limit == infinity) {
        const Index size = std::min(limits.k, search.indexed() - (limits.is_self_join ? 1 : 0));
        require_room_for_pairs(std::uint64_t{size} * queries.size(), room);
        return device.for_each(queries.size(), [=] SHOAL_HD(std::size_t i) { sizes[queries[i]] = size; });
    }
    // The batches grow, so that a huge radius is noticed after few queries.
    std::uint64_t pairs = 0;
    for (std::size_t begin = 0, end = 0; begin < queries.size(); begin = end) {
        device.job().enter("counting neighbours", begin, queries.size());
        end = std::min(std::max<std::size_t>(4 * begin, 1024), queries.size());
        limits.most_pairs = room - pairs;
        count_neighbours(device, search, limits, static_cast<Index>(begin), static_cast<Index>(end), sizes);
        pairs +=
            sum_over(device, end - begin, [=] SHOAL_HD(std::size_t i) { return sizes[queries[begin + i]]; });
        require_room_for_pairs(pairs, room);
    }
}

template <class Device, class Search>
NeighbourResult list_neighbours(Device& device, Search search, std::size_t queries, NeighbourLimits limits) {
    auto starts = filled(device, queries + 1, std::uint64_t{0});
    size_lists(device, search, limits, starts.data());
    const std::uint64_t pairs = device.exclusive_scan(starts);

    device.job().enter("finding nearest rows");
    auto distances = filled(device, pairs, limits.limit);
    auto rows = filled(device, pairs, no_index);
    const spatial::NeighbourLists lists{limits, starts.data(), distances.data(), rows.data()};
    if (pairs > 0) fill_neighbours(device, search, lists);

    device.job().enter("ranking neighbours");
    const auto sort = [=] SHOAL_HD(std::size_t query) {
        const spatial::NeighbourHeap heap = lists.heap(static_cast<Index>(query));
        assert(heap.size == 0 || heap.farthest().row != no_index);
        if (heap.size > 0 && heap.size <= longest_short_list) heap.sort();
    };
    device.for_each(queries, sort, 64);
    device.job().enter("returning neighbours");
    return {device.download(std::move(starts)), device.download(std::move(rows)),
            device.download(std::move(distances))};
}

template <class Device>
NeighbourResult join_rows(Device& device, const Points& queries, const Points& points,
                          NeighbourLimits limits) {
    const spatial::LoadedPoints<Device> rows(device, points);
    return with_index(device, points, rows.coordinates(), {limits.limit, !limits.is_self_join}, {},
                      [&](auto& index) {
                          const auto list = [&](auto& asking) {
                              return list_neighbours(device, neighbour_search(device, asking, index),
                                                     queries.rows(), limits);
                          };
                          if (limits.is_self_join) return list(index);
                          const spatial::LoadedPoints<Device> loaded(device, queries);
                          auto outside = index_queries(device, index, loaded.coordinates());
                          return list(outside);
                      });
}

template <class Device>
NeighbourResult join_rows(Device& device, const geometry::Shapes& queries, const geometry::Shapes& shapes,
                          NeighbourLimits limits) {
    using spatial::ShapeIndexView;
    const auto index = spatial::build_shape_index(device, shapes);
    std::optional<spatial::ShapeIndex<Device>> own;
    if (!limits.is_self_join) own.emplace(spatial::build_shape_index(device, queries));
    auto bands = find_bands(device, ShapeIndexView::of(index));
    const spatial::ShapeNeighbours search{ShapeIndexView::of(own ? *own : index), ShapeIndexView::of(index),
                                          bands.view()};
    return list_neighbours(device, search, queries.rows(), limits);
}

template <class Device>
NeighbourResult find_neighbours(Device& device, const NeighbourRequest& request) {
    assert(request.k >= 1 && request.k <= max_rows);
    // Shapes are measured as Euclidean points are.
    const Points* points = std::get_if<Points>(&request.rows);
    const Points measure = points != nullptr ? *points : Points{};
    const NeighbourLimits limits{request.k, measure.reduced_limit(request.max_distance), !request.queries,
                                 measure.metric == spatial::Metric::euclidean};
    const auto join = [&]<class Rows>(const Rows& rows) {
        const Rows& queries = request.queries ? std::get<Rows>(*request.queries) : rows;
        if (queries.rows() > 0 && rows.rows() > 0) return join_rows(device, queries, rows, limits);
        return NeighbourResult{filled(device.host(), queries.rows() + 1, std::uint64_t{0}), {}, {}};
    };
    NeighbourResult result = std::visit(join, request.rows);
    finish_lists(device.host(), measure, result);
    return result;
}

template <class Device>
KDistanceResult find_k_distances(Device& device, const KDistanceRequest& request) {
    const Points& points = request.points;
    assert(request.k >= 1);
    // Every row is its own nearest, even if it is isolated.
    if (request.k == 1) return {filled(device.host(), points.rows(), 0.0)};

    auto reduced = filled(device, points.rows(), std::numeric_limits<double>::quiet_NaN());
    const spatial::LoadedPoints<Device> rows(device, points);
    with_index(device, points, rows.coordinates(), {}, {},
               [&](auto& index) { measure_k_distances(device, index, request.k, reduced.data()); });
    Vector<double> distances = device.download(std::move(reduced));
    device.host().for_each(distances.size(),
                           [&](std::size_t i) { distances[i] = points.true_distance(distances[i]); });
    return {std::move(distances)};
}

}  // namespace shoal::neighbours
