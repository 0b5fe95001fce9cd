// Finds each component's lightest edge in a VectorIndex.
//
// The search for the core distances leaves each item a list of its nearest, and most edges are in those. Only
// an item that could have a lighter edge beyond its list searches the index again.
//
// Without cells, that costs a pass over all columns however tight the bound is. So each such item finds its
// own lightest edge, which raises its floor, and few search again later. With cells, the items of a component
// share one bound, and skip the cells of their own component and those that are beyond that bound.
#pragma once

#include "engines/hdbscan/spanning_tree.hpp"
#include "spatial/vectors/vector_k_distances.hpp"

namespace shoal::hdbscan {

// Each item has `length` others, with the nearest first. The items of the forest are the index's slots.
struct NearItems {
    Index* items;
    double* distances;
    Index length;
};

// This is a Search for sweep_vectors(), in which query i is items[i].
struct VectorEdges {
    static constexpr bool bound_shrinks = true;

    Forest forest;
    bool shares_bounds;
    double* weights;  // For each item, this is the weight of the edge to its target, or infinity.
    const Index* items = nullptr;

    // The item needs only the edges that are lighter than this.
    SHOAL_HD double ceiling(Index item) const {
        return shares_bounds ? std::min(weights[item], forest.lightest_of(forest.components[item]))
                             : weights[item];
    }

    SHOAL_HD void offer(Index item, Index other, double distance) const {
        const double weight = mutual_reachability(distance, forest.floors[item], forest.cores[other]);
        if (weight >= weights[item]) return;
        weights[item] = weight;
        forest.targets[item] = other;
        forest.offer(forest.components[item], weight);
    }

    SHOAL_HD void look_in_list(Index item, NearItems near) const {
        weights[item] = forest.targets[item] != no_index ? forest.floors[item] : double{infinity};
        const std::size_t end = std::size_t{item + 1} * near.length;
        for (std::size_t i = end - near.length; i < end; ++i) {
            if (forest.components[near.items[i]] != forest.components[item])
                offer(item, near.items[i], near.distances[i]);
        }
        const double beyond = mutual_reachability(near.distances[end - 1], 0, 0);
        forest.floors[item] = std::max(forest.floors[item], std::min(weights[item], beyond));
    }

    SHOAL_HD double bound(Index query) const {
        const double most = ceiling(items[query]);
        return most > forest.floors[items[query]] ? most : double{spatial::search_is_over};
    }

    SHOAL_HD bool wants(Index query, Index other) const {
        const Index item = items[query];
        return forest.components[other] != forest.components[item] &&
               mutual_reachability(0, 0, forest.cores[other]) < ceiling(item);
    }
    SHOAL_HD void take(Index query, Index other, double distance) const {
        offer(items[query], other, distance);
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
void find_lightest_edges(Device& device, spatial::VectorIndex<Device>& index, NearItems near, Forest forest) {
    ArrayOn<Device, double> weights(forest.size);
    VectorEdges edges{forest, index.cells.view.centres > 0, weights.data()};
    device.for_each(forest.size,
                    [=] SHOAL_HD(std::size_t i) { edges.look_in_list(static_cast<Index>(i), near); });

    // The largest component waits. In the last rounds it has nearly all vectors.
    const Index waiting = largest_component(device, forest);
    const auto items = indices_where(device, forest.size, [=] SHOAL_HD(std::size_t i) {
        return forest.components[i] != waiting && forest.may_improve(static_cast<Index>(i));
    });
    edges.items = items.data();
    if (!items.empty()) {
        const auto sets = spatial::find_sets_of_cells(device, index.sorted(), forest.components);
        auto queries = select_slots(device, index.sorted(), {items.data(), items.size()});
        sweep_vectors(device, queries, index, 0, queries.size(), edges, sets.data());
    }
    device.for_each(items.size(), [=] SHOAL_HD(std::size_t query) {
        const Index item = edges.items[query];
        forest.floors[item] = std::max(forest.floors[item], edges.ceiling(item));
    });
    device.for_each(forest.size, [=] SHOAL_HD(std::size_t item) {
        if (edges.weights[item] > forest.floors[item]) forest.targets[item] = no_index;
        if (item == waiting) forest.lightest[waiting] = sort_key(infinity);
    });
}

// Fills the lists from a search for `searched` neighbours. It sets the k-distance of each row, or -1 if that
// takes more.
template <class Device>
void list_near_items(Device& device, spatial::VectorIndex<Device>& index, spatial::Rank rank, Index searched,
                     NearItems near, double* k_distances) {
    const Index* rows = index.sketch.rows;
    ArrayOn<Device, Index> slots(index.sketch.points.rows);
    Index* slot_of = slots.data();
    device.for_each(index.size(),
                    [=] SHOAL_HD(std::size_t slot) { slot_of[rows[slot]] = static_cast<Index>(slot); });
    list_nearest(device, index, index, searched, [&](spatial::NeighbourLists lists, Index begin, Index end) {
        const auto keep = [=] SHOAL_HD(std::size_t i) {
            const std::size_t slot = begin + i;
            const Index row = rows[slot];
            const spatial::NeighbourHeap list = lists.heap(row);
            list.sort();
            k_distances[row] = rank.distance_in(list, rank.others(row));
            for (Index j = 0; j < near.length; ++j) {
                near.items[slot * near.length + j] = slot_of[list.rows[j]];
                near.distances[slot * near.length + j] = list.distances[j];
            }
        };
        device.for_each(end - begin, keep, 64);
    });
}

// Returns the spanning tree of the slots, and uses up the index. It sets the core distance of each row.
template <class Device>
SpanningTree<Device> span_index(Device& device, spatial::VectorIndex<Device>& index, CoreRule rule,
                                double* row_cores) {
    // A list that reaches a little beyond the core distance settles far more edges.
    constexpr Index extra = 3;
    constexpr Index longest_list = 16;
    const spatial::Rank rank{rule.k(), rule.copies};
    const bool counts = counting_pays(device, index, rank.k);
    // Far below the core distance, a long list would settle no more edges than a short one.
    const Index searched = std::min(index.size() - 1, (counts ? 1 : rank.k - 1) + extra);
    const Index length = std::min(searched, longest_list);
    ArrayOn<Device, Index> items(std::size_t{index.size()} * length);
    ArrayOn<Device, double> distances(items.size());
    const NearItems near{items.data(), distances.data(), length};
    list_near_items(device, index, rank, searched, near, row_cores);
    if (counts) count_k_distances(device, index, rank, row_cores);

    const Index* rows = index.sketch.rows;
    const auto cores = tabulate<double>(device, index.size(), [=] SHOAL_HD(std::size_t slot) {
        return row_cores[rows[slot]] = rule.core_of(rows[slot], row_cores[rows[slot]]);
    });
    auto found = span_items(device, index.size(), {cores.data(), cores.size()},
                            [&](const Forest& forest) { find_lightest_edges(device, index, near, forest); });
    return {std::move(found), std::move(index.rows)};
}

}  // namespace shoal::hdbscan
