// The numbering of a PointTree's nodes, and the walk over them.
#pragma once

#include <cassert>

#include "core/portable.hpp"
#include "spatial/lanes.hpp"

namespace shoal::spatial {

// Nodes are numbered as in a heap: the root is 0, and the children of node i are 4i + 1 to 4i + 4. All leaves
// are on the lowest level, which is filled from the left, so some inner nodes on the right have no points.
// Leaves also have numbers of their own, from 0. A point's *place* is 32 times its leaf plus its lane.
struct TreeShape {
    static constexpr Index fan = 4;
    static constexpr int max_depth = 13;  // This is deep enough for max_rows.

    Index points;
    Index leaves;
    Index first_leaf = 0;  // This is the node number of leaf 0.

    explicit TreeShape(Index n) : points(n), leaves(static_cast<Index>(divide_up(n, lanes::count))) {
        while ((fan - 1) * first_leaf + 1 < leaves) first_leaf = first_child(first_leaf);
    }

    SHOAL_HD static Index first_child(Index node) { return fan * node + 1; }
    SHOAL_HD static Index parent(Index node) { return (node - 1) / fan; }
    SHOAL_HD Index nodes() const { return first_leaf + leaves; }
    SHOAL_HD static Index place(Index leaf, Index lane) { return leaf * lanes::count + lane; }
    // Returns the lanes of a leaf that hold points. Only the last leaf can have others.
    SHOAL_HD lanes::Mask present(Index leaf) const { return lanes::first(points - leaf * lanes::count); }

    // Walks the tree for up to 32 queries together, one in each lane. enter(node, asking) returns those of
    // the asking lanes that must look inside the node. scan(leaf, asking) is called for those that must look
    // inside a leaf. Any leaf will do as the start, but the nearer it is to the queries, the more they can
    // skip.
    //
    // The walk runs outwards, so that near nodes come first: the starting leaf, the subtrees of its three
    // siblings, those of its parent's siblings, and so on up to the root. Each subtree is walked depth-first.
    // That needs no stack of nodes, because a node's number gives its parent and its next sibling. Only the
    // mask of asking lanes is kept for each level.
    template <class Enter, class Scan>
    SHOAL_HD void search(Index leaf, lanes::Mask asking, StopToken stop, Enter enter, Scan scan) const {
        assert(leaf < leaves);
        constexpr Index scans_between_polls = 32;
        std::array<lanes::Mask, max_depth + 1>
            asking_at;  // NOLINT(*-member-init): each is written before it is read.
        asking_at[0] = asking;
        Index ancestor = first_leaf + leaf;
        Index sibling = 0;
        Index scans = 0;
        int depth = 0;  // This counts levels below the ancestor.
        for (Index node = ancestor;;) {
            count_work();
            const lanes::Mask inside = node < nodes() ? enter(node, asking_at[depth]) : 0;
            if (inside != 0 && node < first_leaf) {
                node = first_child(node);
                asking_at[++depth] = inside;
                continue;
            }
            if (inside != 0) {
                scan(node - first_leaf, inside);
                if (++scans % scans_between_polls == 0 && lanes::must_stop(stop)) return;
            }
            // A last child's number is a multiple of 4. Climb to a node that has a next sibling.
            for (; depth > 0 && node % fan == 0; --depth) node = parent(node);
            if (depth > 0) {
                ++node;
                continue;
            }
            // The subtree is done. Take the ancestor's next sibling, or after the third, go one level up.
            if (++sibling == fan) {
                ancestor = parent(ancestor);
                sibling = 1;
            }
            if (ancestor == 0) return;
            // Siblings differ in the two lowest bits of (node - 1), so XOR with 1, 2 and 3 gives the others.
            node = ((ancestor - 1) ^ sibling) + 1;
        }
    }
};

// `values` has one for each node. Given those of the leaves, this sets those of the inner nodes. A node
// without points gets `none`. A query uses this to keep data of its own beside the tree.
template <class Device, class T, class Combine>
void combine_upwards(Device& device, TreeShape shape, T* values, T none, Combine combine) {
    for (Index end = shape.first_leaf; end > 0; end = TreeShape::parent(end)) {
        const Index begin = TreeShape::parent(end);
        device.for_each(end - begin, [=] SHOAL_HD(std::size_t i) {
            const Index first = TreeShape::first_child(begin + static_cast<Index>(i));
            T value = none;
            for (Index child = first; child < first + TreeShape::fan && child < shape.nodes(); ++child) {
                value = combine(value, values[child]);
            }
            values[begin + i] = value;
        });
    }
}

// These stand for the set of a node whose points are in no set, and of one whose points are in several.
inline constexpr Index no_set = no_index;
inline constexpr Index several_sets = no_index - 1;

// Finds the one set that each node's points are in. Those for which set_of(place) is no_set do not count.
template <class Device, class SetOf>
void find_sets_of_nodes(Device& device, TreeShape shape, Index* sets, SetOf set_of) {
    const auto of_both = [] SHOAL_HD(Index a, Index b) {
        if (a == no_set || b == no_set) return a < b ? a : b;
        return a == b ? a : Index{several_sets};
    };
    device.for_each(shape.leaves, [=] SHOAL_HD(std::size_t i) {
        const auto leaf = static_cast<Index>(i);
        Index set = no_set;
        for (Index lane = 0; lane < bit_count(shape.present(leaf)) && set != several_sets; ++lane)
            set = of_both(set, set_of(TreeShape::place(leaf, lane)));
        sets[shape.first_leaf + leaf] = set;
    });
    combine_upwards(device, shape, sets, Index{no_set}, of_both);
}

}  // namespace shoal::spatial
