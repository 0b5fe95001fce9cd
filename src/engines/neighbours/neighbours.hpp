// The public header of the engine for nearest neighbours and k-distances.
#pragma once

#include "spatial/search_cost.hpp"

namespace shoal::neighbours {

// Asks for each row's distance to its k-th nearest row. The row itself is the first, and k is 1 or more.
struct KDistanceRequest {
    spatial::Points points;
    Index k = 1;
};

struct KDistanceResult {
    // A distance is NaN if the row has fewer than k rows to measure to.
    Vector<double> distances;
};

inline Cost estimate(const KDistanceRequest& request) {
    return k_distance_cost(request.points, request.k);
}
KDistanceResult solve(Cpu& cpu, const KDistanceRequest& request);
KDistanceResult solve(Gpu& gpu, const KDistanceRequest& request);

// Asks for each query's k nearest rows within max_distance. Of equally near rows, the earlier comes first.
// Isolated rows and shapes without vertices have no neighbours, and are nobody's.
struct NeighbourRequest {
    spatial::PointsOrShapes rows;
    // These are of the same kind as `rows`, with the same dimensions and type of number. Without them, each
    // row is a query and leaves itself out.
    std::optional<spatial::PointsOrShapes> queries{};
    Index k = 1;
    double max_distance = infinity;
};

// The neighbours of query i lie from starts[i] up to starts[i + 1], with the nearest first.
struct NeighbourResult {
    Vector<std::uint64_t> starts;
    Vector<Index> rows;
    Vector<double> distances;
};

Cost estimate(const NeighbourRequest& request);
NeighbourResult solve(Cpu& cpu, const NeighbourRequest& request);
NeighbourResult solve(Gpu& gpu, const NeighbourRequest& request);

}  // namespace shoal::neighbours
