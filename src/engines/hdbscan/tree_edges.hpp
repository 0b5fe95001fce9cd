// Finds each component's lightest edge in a PointTree, after Prokopenko, Sao and Lebrun-Grandié (ICPP 2022).
// A search skips the nodes that lie wholly in its own component, and all points of a component share a bound.
#pragma once

#include "engines/hdbscan/spanning_tree.hpp"
#include "spatial/points/tree_k_distances.hpp"

namespace shoal::hdbscan {

// The items of the forest are the tree's places.
template <class S>
struct TreeEdges {
    using Mask = spatial::lanes::Mask;

    spatial::PointTreeView<S> tree;
    Forest forest;
    const double* least_cores;     // This has one for each node.
    const Index* node_components;  // This has one for each node.
    StopToken stop;

    SHOAL_HD void search(Index leaf) const {
        namespace lanes = spatial::lanes;
        const Index first = spatial::TreeShape::place(leaf, 0);
        lanes::Each<Index> components;
        lanes::Each<Index> targets;
        lanes::Each<double> floors;
        lanes::Each<double> bounds;
        lanes::each(tree.shape.present(leaf), [&](Index lane) {
            components[lane] = forest.components[first + lane];
            targets[lane] = no_index;
            floors[lane] = forest.floors[first + lane];
            bounds[lane] = forest.lightest_of(components[lane]);
        });
        const Mask searching = lanes::where([&](std::size_t lane) { return floors[lane] < bounds[lane]; });
        if (searching == 0) return;

        const auto& own = tree.leaves[leaf];
        const Index shared = node_components[tree.shape.first_leaf + leaf];
        const auto enter = [&](Index node, Mask asking) {
            const Index component = node_components[node];
            if (component == spatial::no_set || (component == shared && shared != spatial::several_sets))
                return Mask{0};
            const double core = least_cores[node];
            return asking & S::where_nearest(own, tree.nodes[node].box, [&](std::size_t lane, double least) {
                       return (components[lane] != component) &
                              (mutual_reachability(least, floors[lane], core) < bounds[lane]);
                   });
        };
        const auto scan = [&](Index other, Mask asking) {
            const Index other_first = spatial::TreeShape::place(other, 0);
            const auto& theirs = tree.leaves[other];
            const double* their_cores = forest.cores + other_first;
            const Index* their_components = forest.components + other_first;
            lanes::each(asking, [&](Index lane) {
                const Index component = components[lane];
                const double floor = floors[lane];
                double bound = bounds[lane];
                if (const double lightest = forest.lightest_of(component); lightest < bound) {
                    bound = lightest;
                    targets[lane] = no_index;
                }
                // No edge that leaves is lighter than the floor, so that can stand for the core distance.
                const auto weight_at = [&](double distance, std::size_t j) {
                    return mutual_reachability(distance, floor, their_cores[j]);
                };
                Mask lighter = tree.shape.present(other) & lanes::in_one_lane([&](std::size_t j) {
                                   return (their_components[j] != component) &
                                          (weight_at(S::least_between(own, lane, theirs, j), j) < bound);
                               });
                for (; lighter != 0; lighter &= lighter - 1) {
                    const Index j = lowest_bit(lighter);
                    const double weight = weight_at(S::between(own, lane, theirs, j, bound), j);
                    if (weight >= bound) continue;
                    bound = weight;
                    targets[lane] = other_first + j;
                }
                if (targets[lane] != no_index) forest.offer(component, bound);
                bounds[lane] = bound;
            });
        };
        tree.shape.search(leaf, searching, stop, enter, scan);
        lanes::each(searching, [&](Index lane) {
            forest.floors[first + lane] = bounds[lane] > floors[lane] ? bounds[lane] : floors[lane];
            forest.targets[first + lane] = targets[lane];
        });
    }
};

template <class S, class Device>
void find_lightest_edges(Device& device, TreeEdges<S> edges, Index* node_components) {
    const spatial::TreeShape shape = edges.tree.shape;
    const Index* components = edges.forest.components;
    spatial::find_sets_of_nodes(device, shape, node_components,
                                [=] SHOAL_HD(Index place) { return components[place]; });
    spatial::lanes::for_each_group(device, shape.leaves, [=] SHOAL_HD(Index leaf) { edges.search(leaf); });
}

// Returns the spanning tree of the places, and uses up the index. It sets the core distance of each row.
template <class Device, class S>
SpanningTree<Device> span_index(Device& device, spatial::PointTree<Device, S>& index, CoreRule rule,
                                double* row_cores) {
    const spatial::PointTreeView<S> tree = index.view();
    // For one row without copies, a core distance of 0 gives the same edges.
    if (rule.min_points > 1 || rule.copies.copies != nullptr)
        measure_k_distances(device, index, rule.k(), row_cores);
    const spatial::TreeShape shape = tree.shape;
    ArrayOn<Device, double> cores(std::size_t{shape.leaves} * spatial::lanes::count);
    ArrayOn<Device, double> least_cores(shape.nodes());
    double* core = cores.data();
    double* least_core = least_cores.data();
    device.for_each(cores.size(), [=] SHOAL_HD(std::size_t place) {
        core[place] = infinity;
        if (place >= shape.points) return;
        const Index row = tree.rows[place];
        core[place] = row_cores[row] = rule.core_of(row, row_cores[row]);
    });
    device.for_each(shape.leaves, [=] SHOAL_HD(std::size_t leaf) {
        double least = infinity;
        for (Index lane = 0; lane < spatial::lanes::count; ++lane)
            least = std::min(least, core[leaf * spatial::lanes::count + lane]);
        least_core[shape.first_leaf + leaf] = least;
    });
    spatial::combine_upwards(device, shape, least_core, infinity,
                             [] SHOAL_HD(double a, double b) { return a < b ? a : b; });

    ArrayOn<Device, Index> components(shape.nodes());
    auto found = span_items(device, shape.points, {core, cores.size()}, [&](const Forest& forest) {
        const TreeEdges<S> edges{tree, forest, least_core, components.data(), device.stop_token()};
        find_lightest_edges(device, edges, components.data());
    });
    return {std::move(found), std::move(index.order.rows)};
}

}  // namespace shoal::hdbscan
