// Lists of neighbours in a form that tests can compare.
#pragma once

#include "engine/spatial/random_points.hpp"
#include "engine/work.hpp"
#include "engines/neighbours/neighbours.hpp"

namespace shoal::neighbours {

using namespace test;

inline NeighbourResult neighbours_of(const NeighbourRequest& request) {
    return test::solved(request);
}

// This holds the distances and rows of one query's neighbours.
using NeighbourList = std::vector<std::pair<double, Index>>;

inline NeighbourList list_of(const NeighbourResult& result, std::size_t query) {
    NeighbourList list;
    for (std::size_t i = result.starts[query]; i < result.starts[query + 1]; ++i)
        list.emplace_back(result.distances[i], result.rows[i]);
    return list;
}

inline NeighbourList nearest_of(NeighbourList all, std::size_t k) {
    std::ranges::sort(all);
    all.resize(std::min(k, all.size()));
    return all;
}

}  // namespace shoal::neighbours
