// DBSCAN on a PointTree, in three searches: for core points, for the links between them, and for borders.
//
// No search lists the neighbours in a dense place. A node that lies wholly within eps of a point is taken
// whole, by its weight or by its earliest core point. A node that is already in the point's cluster is
// skipped.
#pragma once

#include "engines/dbscan/labels.hpp"
#include "spatial/points/range_tests.hpp"

namespace shoal::dbscan {

namespace lanes = spatial::lanes;

// Each search is run for one leaf at a time. It must end for all leaves before the next search starts.
template <class S>
struct TreeSearches {
    using Mask = lanes::Mask;
    // A core point is packed as (row << 32) | place, so that a minimum picks the earliest row.
    using Core = std::uint64_t;
    static constexpr Core no_core = ~Core{0};
    // In more than three dimensions, a ball holds thousands of cliques, which are too many to skip one by
    // one. So neighbouring leaves are linked first. In a dense place, that puts large nodes into one set.
    static constexpr bool links_in_two_passes = S::dimensions > 3;

    spatial::RangeTests<S> range;
    spatial::Weights weights;
    StopToken stop;
    // The members of the sets are places.
    UnionFind sets;
    // For each leaf, these lanes are core.
    Mask* cores;
    // For each core place, these lanes of its leaf are connected to it by links inside the leaf.
    Mask* leaf_components;
    // For each node, this is its earliest core point.
    Core* earliest;
    // For each node, this is 1 if some core point is near all its points. Its cores are then in one cluster.
    Index* is_connected;
    // For each node, this is the set that its cores were in after each leaf was linked to the one before it.
    Index* node_sets;
    // For each place, this is the anchor that number_clusters() takes.
    Index* anchors;

    SHOAL_HD const spatial::PointTreeView<S>& tree() const { return range.index; }
    SHOAL_HD static Index place(Index leaf, Index lane) { return spatial::TreeShape::place(leaf, lane); }
    SHOAL_HD Core core_at(Index at) const { return Core{tree().rows[at]} << 32 | at; }

    SHOAL_HD Core earliest_of(Index leaf, Mask some) const {
        Core best = no_core;
        for (; some != 0; some &= some - 1) best = std::min(best, core_at(place(leaf, lowest_bit(some))));
        return best;
    }

    // Returns true if all points of the node are near each other. The node must have points.
    SHOAL_HD bool is_clique(Index node) const {
        const spatial::Period period = tree().nodes[node].period;
        return S::Chords::diameter(tree().leaves[0], tree().nodes[node].box) <= range.chords.inner &&
               spatial::Period::around(period.first, range.time_limit).holds(period.last);
    }

    // Returns true if the node's cores are known to be in one cluster.
    SHOAL_HD bool is_one_cluster(Index node) const {
        return (links_in_two_passes && node_sets[node] != spatial::several_sets) || is_clique(node);
    }

    // Returns true if this leaf and the one before it hold nothing but copies of one point.
    SHOAL_HD bool repeats_previous(Index leaf) const {
        if (leaf == 0 || S::on_unit_sphere) return false;
        const auto both = tree().node_of(leaf).with(tree().node_of(leaf - 1), {});
        bool is_one_point = both.period.first == both.period.last;
        for (int d = 0; d < S::dimensions; ++d) is_one_point &= both.box.low[d] == both.box.high[d];
        return is_one_point;
    }

    // The first search adds up the weights near each point. A lane stops asking once its point is core.
    SHOAL_HD void find_cores(Index leaf) const {
        const Mask present = tree().shape.present(leaf);
        const Index own_node = tree().shape.first_leaf + leaf;
        lanes::Each<Mask> within;
        if (is_clique(own_node)) {
            lanes::every([&](Index lane) { within[lane] = present; });
        } else {
            range.neighbours(leaf, present, leaf, present, within);
        }

        lanes::Each<std::uint64_t> sums;
        Mask lacking = present;
        const auto add = [&](Mask some, auto weight) {
            lanes::each(some, [&](Index lane) { sums[lane] = weights.add(sums[lane], weight(lane)); });
            lacking &= lanes::where([&](std::size_t lane) { return sums[lane] != weights.cap; });
        };
        add(present, [&](Index lane) { return tree().weight_of(leaf, within[lane]); });
        lanes::Each<Mask> found;
        const auto enter = [&](Index node, Mask asking) {
            asking = range.touching(leaf, node == own_node ? 0 : asking & lacking, node);
            const Mask covering = range.covering(leaf, asking, node);
            if (covering != 0) add(covering, [&](Index /*lane*/) { return tree().nodes[node].weight; });
            return asking & ~covering;
        };
        const auto scan = [&](Index other, Mask asking) {
            range.neighbours(leaf, asking, other, tree().shape.present(other), found);
            add(asking, [&](Index lane) { return tree().weight_of(other, found[lane]); });
        };
        if (lacking != 0) tree().shape.search(leaf, lacking, stop, enter, scan);
        link_within(leaf, present & ~lacking, within);
    }

    // Starts the sets off as the connected components inside the leaf. That takes only masks, and no atomics.
    // within[lane] holds the lane's neighbours in the leaf.
    SHOAL_HD void link_within(Index leaf, Mask own_cores, lanes::Each<Mask>& within) const {
        for (Mask left = own_cores; left != 0;) {
            const Index root = lowest_bit(left);
            Mask component = 0;
            for (Mask grown = Mask{1} << root; grown != component;) {
                component = grown;
                grown |=
                    left & lanes::where([&](std::size_t lane) { return (within[lane] & component) != 0; });
            }
            lanes::each(component, [&](Index lane) {
                sets.parents[place(leaf, lane)] = place(leaf, root);
                leaf_components[place(leaf, lane)] = component;
            });
            left &= ~component;
        }
        lanes::each(1, [&](Index /*lane*/) {
            cores[leaf] = own_cores;
            earliest[tree().shape.first_leaf + leaf] = earliest_of(leaf, own_cores);
        });
    }

    // The second search unites core points that are near each other. A leaf looks only at earlier leaves, so
    // each pair is seen once. A node that is taken whole is joined through one of its cores alone, and
    // link_to_ancestors() joins the others to that one afterwards.
    SHOAL_HD void link_cores(Index leaf, bool is_first_pass) const {
        if (cores[leaf] == 0) return;
        // Copies have the same neighbours, so only the first leaf of them searches.
        if (repeats_previous(leaf)) {
            return lanes::each(1, [&](Index lane) { sets.unite(place(leaf, lane), place(leaf - 1, lane)); });
        }
        // Each lane keeps a member of its set, which is usually the root. Comparing with it saves most finds.
        lanes::Each<Index> roots;
        lanes::each(cores[leaf], [&](Index lane) { roots[lane] = sets.find(place(leaf, lane)); });
        const auto join = [&](Index lane, Index other) {
            const Index parent = atomic::load(sets.parents[other]);
            if (parent != roots[lane]) roots[lane] = sets.unite(roots[lane], parent);
        };
        // Returns the asking lanes that are not yet in the same set as the other place.
        const auto apart_from = [&](Index other, Mask asking) {
            const Index root = sets.find(other);
            const auto differs = [&](std::size_t lane) { return roots[lane] != root; };
            lanes::each(asking & lanes::where(differs),
                        [&](Index lane) { roots[lane] = sets.find(roots[lane]); });
            return asking & lanes::where(differs);
        };

        lanes::Each<Mask> found;
        const auto enter = [&](Index node, Mask asking) {
            if (tree().nodes[node].first_leaf >= leaf || earliest[node] == no_core) return Mask{0};
            const auto member = static_cast<Index>(earliest[node]);
            asking = range.touching(leaf, asking, node);
            if (asking != 0 && is_one_cluster(node)) asking = apart_from(member, asking);
            const Mask covering = range.covering(leaf, asking, node);
            lanes::each(covering, [&](Index lane) {
                if (atomic::load(is_connected[node]) == 0) atomic::store(is_connected[node], Index{1});
                join(lane, member);
            });
            return asking & ~covering;
        };
        const auto scan = [&](Index other, Mask asking) {
            range.neighbours(leaf, asking, other, cores[other], found);
            lanes::each(asking, [&](Index lane) {
                for (Mask left = found[lane]; left != 0;) {
                    const Index neighbour = place(other, lowest_bit(left));
                    join(lane, neighbour);
                    left &= ~leaf_components[neighbour];
                }
            });
        };
        if (is_first_pass) return scan(leaf - 1, cores[leaf]);
        tree().shape.search(leaf, cores[leaf], stop, enter, scan);
    }

    // Makes the links that link_cores() took for granted, which are those inside cliques and connected nodes.
    // It is enough to join the leaf to the highest such node above it.
    SHOAL_HD void link_to_ancestors(Index leaf) const {
        if (cores[leaf] == 0) return;
        Core member = no_core;
        for (Index node = tree().shape.first_leaf + leaf;; node = spatial::TreeShape::parent(node)) {
            if (is_connected[node] != 0 || is_clique(node)) member = earliest[node];
            if (node == 0) break;
        }
        if (member == no_core) return;
        lanes::each(cores[leaf], [&](Index lane) {
            const Index at = place(leaf, lane);
            if (lowest_bit(leaf_components[at]) == lane) sets.unite(at, static_cast<Index>(member));
        });
    }

    // The third search finds the earliest core neighbour of each point that is not core.
    SHOAL_HD void find_anchors(Index leaf) const {
        const Mask others = tree().shape.present(leaf) & ~cores[leaf];
        lanes::each(cores[leaf], [&](Index lane) { anchors[place(leaf, lane)] = place(leaf, lane); });
        if (others == 0) return;

        lanes::Each<Core> best;
        lanes::every([&](Index lane) { best[lane] = no_core; });
        lanes::Each<Mask> found;
        const auto enter = [&](Index node, Mask asking) {
            const Core core = earliest[node];
            asking = range.touching(leaf, core == no_core ? 0 : asking, node);
            if (asking != 0) asking &= lanes::where([&](std::size_t lane) { return core < best[lane]; });
            const Mask covering = range.covering(leaf, asking, node);
            lanes::each(covering, [&](Index lane) { best[lane] = core; });
            return asking & ~covering;
        };
        const auto scan = [&](Index other, Mask asking) {
            range.neighbours(leaf, asking, other, cores[other], found);
            lanes::each(asking, [&](Index lane) {
                best[lane] = std::min(best[lane], earliest_of(other, found[lane]));
            });
        };
        tree().shape.search(leaf, others, stop, enter, scan);
        lanes::each(others, [&](Index lane) { anchors[place(leaf, lane)] = static_cast<Index>(best[lane]); });
    }
};

template <class S, class Device>
void link_to_previous_leaves(Device& device, TreeSearches<S> searches) {
    const spatial::TreeShape shape = searches.tree().shape;
    lanes::for_each_group(device, shape.leaves, [=] SHOAL_HD(Index leaf) {
        if (leaf > 0) searches.link_cores(leaf, true);
    });
    spatial::find_sets_of_nodes(device, shape, searches.node_sets, [=] SHOAL_HD(Index place) {
        const bool is_core = lanes::has(searches.cores[place / lanes::count], place % lanes::count);
        return is_core ? searches.sets.find(place) : Index{spatial::no_set};
    });
}

// `limit` is eps as a reduced distance.
template <class Device, class S>
Vector<Label> cluster_index(Device& device, const spatial::PointTree<Device, S>& tree, double limit,
                            spatial::Weights weights, const Density& density) {
    using Searches = TreeSearches<S>;
    using Core = typename Searches::Core;
    const std::size_t rows = tree.order.rows.size();
    const spatial::TreeShape shape = tree.shape;

    device.job().enter("finding core rows");
    auto parents = indices(device, rows);
    ArrayOn<Device, lanes::Mask> cores(shape.leaves);
    ArrayOn<Device, lanes::Mask> leaf_components(shape.points);
    ArrayOn<Device, Core> earliest(shape.nodes());
    auto is_connected = filled(device, shape.nodes(), Index{0});
    ArrayOn<Device, Index> node_sets(Searches::links_in_two_passes ? shape.nodes() : 0);
    ArrayOn<Device, Index> anchors(rows);
    const Searches searches{
        .range = {tree.view(), tree.view(), limit, density.eps_time},
        .weights = weights,
        .stop = device.stop_token(),
        .sets = {parents.data()},
        .cores = cores.data(),
        .leaf_components = leaf_components.data(),
        .earliest = earliest.data(),
        .is_connected = is_connected.data(),
        .node_sets = node_sets.data(),
        .anchors = anchors.data(),
    };
    lanes::for_each_group(device, shape.leaves, [=] SHOAL_HD(Index leaf) { searches.find_cores(leaf); });
    spatial::combine_upwards(device, shape, earliest.data(), Searches::no_core,
                             [] SHOAL_HD(Core a, Core b) { return a < b ? a : b; });

    device.job().enter("linking core rows");
    if constexpr (Searches::links_in_two_passes) link_to_previous_leaves(device, searches);
    lanes::for_each_group(device, shape.leaves,
                          [=] SHOAL_HD(Index leaf) { searches.link_cores(leaf, false); });

    device.job().enter("attaching border rows");
    lanes::for_each_group(device, shape.leaves, [=] SHOAL_HD(Index leaf) {
        searches.link_to_ancestors(leaf);
        searches.find_anchors(leaf);
    });
    // An isolated row is core only by its own weight.
    device.for_each(rows - shape.points, [=] SHOAL_HD(std::size_t isolated) {
        const Index at = shape.points + static_cast<Index>(isolated);
        searches.anchors[at] = weights[searches.tree().rows[at]] >= weights.cap ? at : no_index;
    });
    return number_clusters(device, tree.order.rows.data(), {anchors.data(), anchors.size()}, searches.sets);
}

}  // namespace shoal::dbscan
