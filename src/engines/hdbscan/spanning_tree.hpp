// The minimum spanning tree under the mutual reachability distance, by Borůvka's method. In each round, every
// component takes its lightest edge to another, so their number is at least halved.
//
// Ties are not broken. The edges of one round can then form a cycle, but only of equal weights, and any one
// of them may be dropped. So the tree can differ from run to run, while its components at each weight cannot.
#pragma once

#include <cfloat>

#include "core/algorithms.hpp"
#include "core/union_find.hpp"
#include "spatial/points/point_tree.hpp"

namespace shoal::hdbscan {

// The weight is a reduced distance.
struct TreeEdge {
    Index a;
    Index b;
    double weight;
};

// Item i is row rows[i]. Isolated rows are no items.
template <class Device>
struct SpanningTree {
    ArrayOn<Device, TreeEdge> edges;
    ArrayOn<Device, Index> rows;
};

// A row's core distance is that to its min_points-th nearest, but at least half that to the nearest row that
// differs from it. Otherwise a few copies would be infinitely dense.
struct CoreRule {
    Index min_points;
    spatial::Weights copies;
    double half;  // This halves a reduced distance.

    // The row's own copies count as at most k - 1 of its k nearest.
    SHOAL_HD Index k() const { return min_points > 2 ? min_points : 2; }
    SHOAL_HD double core_of(Index row, double k_distance) const {
        return copies[row] >= min_points ? half * k_distance : k_distance;
    }
};

// Returns the weight of an edge. It is finite even if a distance has overflowed, so that some edge is always
// lighter than none.
SHOAL_HD inline double mutual_reachability(double distance, double core, double other_core) {
    const double cores = core > other_core ? core : other_core;
    const double all = distance > cores ? distance : cores;
    return all < DBL_MAX ? all : DBL_MAX;
}

// A view of the components at the start of a round. An edge *leaves* if it leads to another component.
struct Forest {
    Index size;
    const double* cores;
    // Each item's component goes by its lowest item.
    Index* components;
    // For each component, this is the sort key of the lightest weight that is known to leave it.
    std::uint64_t* lightest;
    // No edge that leaves from an item is lighter than its floor. That stays true in later rounds.
    double* floors;
    // The edge from an item to its target leaves, and weighs the floor. It is no_index if none is known.
    Index* targets;

    SHOAL_HD double lightest_of(Index component) const {
        return from_sort_key(atomic::load(lightest[component]));
    }
    SHOAL_HD void offer(Index component, double weight) const {
        atomic::min(lightest[component], sort_key(weight));
    }
    // Returns true if a search from the item could find a lighter edge than its component has.
    SHOAL_HD bool may_improve(Index item) const { return floors[item] < lightest_of(components[item]); }
};

// Joins the sets of an edge's ends unless they are joined already. The edge is stored under the root that it
// removes, and each item but the first is such a root once.
SHOAL_HD inline void add_edge(UnionFind sets, TreeEdge edge, TreeEdge* edges) {
    for (Index a = sets.find(edge.a), b = sets.find(edge.b); a != b; a = sets.find(a), b = sets.find(b)) {
        const Index high = a < b ? b : a;
        if (atomic::compare_exchange(sets.parents[high], high, a < b ? a : b) != high) continue;
        edges[high - 1] = edge;
        return;
    }
}

// Returns the n - 1 edges between n items, which have these core distances. The array of those may be padded,
// and the forest's components then are too.
//
// search(forest) must make `lightest` exact for each component, with an item that has such a target. It may
// instead set it to infinity for one component, which then waits for the others.
template <class Device>
ArrayOn<Device, TreeEdge> span_items(Device& device, Index n, std::span<const double> cores,
                                     FunctionRef<void(const Forest&)> search) {
    ArrayOn<Device, TreeEdge> edges(n - 1);
    auto parents = indices(device, n);
    auto components = indices(device, cores.size());
    auto lightest = filled(device, n, sort_key(infinity));
    auto targets = filled(device, n, no_index);
    auto sources = filled(device, n, no_index);
    ArrayOn<Device, double> floors(n);
    const Forest forest{n, cores.data(), components.data(), lightest.data(), floors.data(), targets.data()};
    const UnionFind sets{parents.data()};
    TreeEdge* edge = edges.data();
    Index* source = sources.data();
    device.for_each(n,
                    [=] SHOAL_HD(std::size_t i) { forest.floors[i] = mutual_reachability(0, cores[i], 0); });

    for (Index left = n; left > 1;) {
        device.job().enter("finding lightest edges", std::bit_width(n / left) - 1, std::bit_width(n));
        search(forest);

        device.job().enter("joining components", std::bit_width(n / left) - 1, std::bit_width(n));
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            const Index component = forest.components[i];
            if (forest.targets[i] != no_index && forest.floors[i] == forest.lightest_of(component))
                atomic::min(source[component], static_cast<Index>(i));
        });
        device.for_each(n, [=] SHOAL_HD(std::size_t component) {
            const Index item = source[component];
            if (item == no_index) return;
            add_edge(sets, {item, forest.targets[item], forest.floors[item]}, edge);
            source[component] = no_index;
            forest.lightest[component] = sort_key(infinity);
        });
        device.for_each(
            n, [=] SHOAL_HD(std::size_t i) { forest.components[i] = sets.find(forest.components[i]); });
        // The targets that still lie outside give the next search its first bounds.
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            const Index target = forest.targets[i];
            if (target == no_index) return;
            if (forest.components[target] == forest.components[i]) {
                forest.targets[i] = no_index;
            } else {
                forest.offer(forest.components[i], forest.floors[i]);
            }
        });
        left = static_cast<Index>(
            sum_over(device, n, [=] SHOAL_HD(std::size_t i) { return forest.components[i] == i; }));
    }
    return edges;
}

}  // namespace shoal::hdbscan
