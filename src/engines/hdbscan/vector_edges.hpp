// Finds each component's lightest edge in a VectorIndex.
//
// A search costs a pass over the columns however tight its bound is. So each vector finds its own lightest
// edge, and not just one that beats its component's. That raises its floor, and few search again later.
#pragma once

#include "engines/hdbscan/spanning_tree.hpp"
#include "spatial/vectors/vector_sweep.hpp"

namespace shoal::hdbscan {

// This is a Search for sweep_vectors(). The items of the forest are the index's slots, and query i is
// items[i].
struct VectorEdges {
    spatial::Sketch sketch;
    Forest forest;
    const Index* items;
    double* weights;  // This is the lightest edge that each query has found.

    SHOAL_HD double bound(Index query) const {
        return weights[query] > forest.floors[items[query]] ? weights[query] : spatial::search_is_over;
    }

    SHOAL_HD bool is_loose(Index query) const { return weights[query] == infinity; }

    SHOAL_HD bool visit(Index query, Index other) const {
        const Index item = items[query];
        const auto weight_at = [&](double distance) {
            return mutual_reachability(distance, forest.floors[item], forest.cores[other]);
        };
        if (forest.components[other] == forest.components[item] || weight_at(0) >= weights[query])
            return false;
        const double weight = weight_at(sketch.distance(item, sketch, other));
        if (weight < weights[query]) {
            weights[query] = weight;
            forest.targets[item] = other;
        }
        return true;
    }
};

template <class Device>
Index largest_component(Device& device, Forest forest) {
    auto sizes = filled(device, forest.size, Index{0});
    Index* size = sizes.data();
    device.for_each(forest.size,
                    [=] SHOAL_HD(std::size_t i) { atomic::add(size[forest.components[i]], Index{1}); });
    // The size is packed above the component, so that a maximum picks the largest.
    return static_cast<Index>(device.reduce(
        forest.size, std::uint64_t{0},
        [=] SHOAL_HD(std::size_t i) { return std::uint64_t{size[i]} << 32 | i; },
        [] SHOAL_HD(std::uint64_t a, std::uint64_t b) { return a > b ? a : b; }));
}

template <class Device>
void find_lightest_edges(Device& device, spatial::VectorIndex<Device>& index, Forest forest) {
    // The largest component waits. In the last rounds it has nearly all vectors.
    const Index waiting = largest_component(device, forest);
    const auto items = indices_where(device, forest.size, [=] SHOAL_HD(std::size_t i) {
        return forest.components[i] != waiting && forest.may_improve(static_cast<Index>(i));
    });
    auto queries = select_slots(device, index, {items.data(), items.size()});
    auto weights = filled(device, items.size(), infinity);
    const VectorEdges edges{index.sketch, forest, items.data(), weights.data()};
    sweep_vectors(device, queries, index, 0, queries.sketch.slots, edges);
    device.for_each(items.size(), [=] SHOAL_HD(std::size_t query) {
        const Index item = edges.items[query];
        forest.floors[item] = edges.weights[query];
        forest.offer(forest.components[item], edges.weights[query]);
    });
    device.for_each(1, [=] SHOAL_HD(std::size_t /*i*/) { forest.lightest[waiting] = sort_key(infinity); });
}

// Returns the spanning tree of the slots, and uses up the index. `row_cores` has each row's core distance.
template <class Device>
SpanningTree<Device> span_index(Device& device, spatial::VectorIndex<Device>& index,
                                const double* row_cores) {
    const auto cores = gather(device, row_cores, {index.sketch.rows, index.sketch.slots});
    auto found = span_items(device, index.sketch.slots, {cores.data(), cores.size()},
                            [&](const Forest& forest) { find_lightest_edges(device, index, forest); });
    return {std::move(found), std::move(index.rows)};
}

}  // namespace shoal::hdbscan
