// Finds the nearest centroids to each polygon, among any subset of a layer.
#pragma once

#include "engines/changes/alignment/features.hpp"
#include "spatial/points/tree_neighbours.hpp"
#include "spatial/top_k.hpp"

namespace shoal::changes {

using PlaneSpace = spatial::MetricSpace<2, spatial::Metric::euclidean>;

template <class Device>
using PlaceTree = spatial::PointTree<Device, PlaneSpace>;

// Indexes place_of(row) for each row for which includes(row) holds.
template <class Device, class Includes, class PlaceOf>
PlaceTree<Device> index_places(Device& device, std::size_t rows, Includes includes, PlaceOf place_of) {
    ArrayOn<Device, double> coordinates(2 * rows);
    double* out = coordinates.data();
    device.for_each(rows, [=] SHOAL_HD(std::size_t row) {
        // A tree leaves out the points that are not finite.
        const Point place = includes(row) ? place_of(row) : Point{infinity, infinity};
        out[2 * row] = place.x;
        out[2 * row + 1] = place.y;
    });
    return spatial::build_point_tree<PlaneSpace>(device, {out, nullptr, 2, rows});
}

// Indexes the centroids of the polygons that are larger than `min_size`.
template <class Device>
PlaceTree<Device> index_centroids(Device& device, std::span<const Feature> features, double min_size = 0) {
    return index_places(
        device, features.size(), [=] SHOAL_HD(std::size_t row) { return features[row].size > min_size; },
        [=] SHOAL_HD(std::size_t row) { return features[row].centroid; });
}

// A loop body captures this to read the results of a search.
struct NearestView {
    const std::uint64_t* starts;
    const Index* rows;

    // Returns the rows that were found for a query, in ascending order.
    SHOAL_HD std::span<const Index> operator[](std::size_t query) const {
        const auto is_found = [&](std::uint64_t i) { return rows[i] != no_index; };
        return {rows + starts[query],
                partition_point(starts[query], starts[query + 1], is_found) - starts[query]};
    }
};

template <class Device>
struct Nearest {
    ArrayOn<Device, std::uint64_t> starts;
    ArrayOn<Device, Index> rows;

    NearestView view() const { return {starts.data(), rows.data()}; }
};

// Finds the k rows of `index` that are nearest to each row of `queries`, within radius_of(row). If both are
// one tree, each row leaves itself out.
template <class Device, class RadiusOf>
Nearest<Device> find_nearest(Device& device, const PlaceTree<Device>& queries, const PlaceTree<Device>& index,
                             Index k, RadiusOf radius_of) {
    device.job().enter("finding neighbours");
    const std::size_t searches = index.shape.points > 0 ? queries.shape.points : 0;
    const Index* query = queries.order.rows.data();
    Nearest<Device> found{filled(device, queries.order.rows.size() + 1, std::uint64_t{0}),
                          ArrayOn<Device, Index>(k * searches)};
    if (searches == 0) return found;
    std::uint64_t* sizes = found.starts.data();
    device.for_each(searches, [=] SHOAL_HD(std::size_t i) { sizes[query[i]] = k; });
    ArrayOn<Device, double> distances(device.exclusive_scan(found.starts));
    const spatial::NeighbourLists lists{
        {k, infinity, &queries == &index, false}, found.starts.data(), distances.data(), found.rows.data()};

    device.for_each(searches, [=] SHOAL_HD(std::size_t i) {
        const double radius = radius_of(query[i]);
        lists.heap(query[i]).clear(radius * radius);
    });
    fill_neighbours(device,
                    spatial::TreeNeighbours<PlaneSpace>{queries.view(), index.view(), device.stop_token()},
                    lists);
    // Sums over a list must not depend on the order in which the search met its rows.
    device.for_each(searches,
                    [=] SHOAL_HD(std::size_t i) { spatial::insertion_sort(lists.rows + k * i, k); });
    return found;
}

}  // namespace shoal::changes
