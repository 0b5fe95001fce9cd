// A box tree whose nodes may also have strips. It serves both for a polygon's chunks and for a set of
// rows.
#pragma once

#include "geometry/strip.hpp"
#include "spatial/boxes/box_tree.hpp"

namespace shoal::spatial {

using geometry::Point;
using geometry::Rectangle;
using geometry::Strip;

struct StripTree : BoxTreeView<2> {
    const Strip* strips;  // This has a strip for each node, or it is null.

    SHOAL_HD const Rectangle& root() const { return nodes[node_count(leaves) - 1]; }

    // Here and below, `node` must be a reference into this tree, because its address gives its number.
    SHOAL_HD const Strip* strip_of(const Rectangle& node) const {
        return strips == nullptr ? nullptr : strips + (&node - nodes);
    }

    // Returns true if the node may meet a shape that is bounded by `box`, and by `strip` unless that is null.
    SHOAL_HD bool may_meet(const Rectangle& node, const Rectangle& box, const Strip* strip) const {
        return node.meets(box) && ((strips == nullptr && strip == nullptr) || strips_meet(node, box, strip));
    }

    // This is not inlined, so that the code of searches without strips stays small.
    SHOAL_HD __attribute__((noinline)) bool strips_meet(const Rectangle& node, const Rectangle& box,
                                                        const Strip* strip) const {
        if (strips == nullptr) return strip->may_meet(intersection(node, box));
        const Strip& own = strips[&node - nodes];
        return strip == nullptr ? own.may_meet(intersection(node, box))
                                : own.may_meet(*strip, intersection(node, box));
    }
};

// Returns the strip of a node whose children are the elements [first, end) of these arrays.
SHOAL_HD inline Strip strip_over(const Rectangle& box, const Rectangle* nodes, const Strip* strips,
                                 Index first, Index end) {
    return Strip::around(box, [&](const auto& include) {
        for (Index child = first; child < end; ++child) {
            if (nodes[child].low[0] <= nodes[child].high[0]) include(nodes[child], strips[child]);
        }
    });
}

SHOAL_HD inline Strip strip_over(const Rectangle& box, const Point* points, Index count) {
    return Strip::around(box, [&](const auto& include) {
        for (Index i = 0; i < count; ++i) include(box_of(points[i], points[i]), Strip{});
    });
}

// Fills the nodes above a range of leaves, on the levels after `from` and up to `to` or the root. Each level
// follows the one below it in the arrays. `strips` may be null.
SHOAL_HD inline void build_levels(Rectangle* nodes, Strip* strips, Index leaves, StripTree::Range range,
                                  int from, int to) {
    const BoxTreeView<2> tree{nodes, leaves};
    for (int level = 0; level < to && tree.level_size(level) > 1; ++level) {
        const Index size = tree.level_size(level);
        const Index last = (range.end - 1) >> (StripTree::fan_bits * level);
        for (Index i = range.begin >> (StripTree::fan_bits * level); level >= from && i <= last;
             i += StripTree::fan) {
            const Index end = std::min(i + StripTree::fan, size);
            Rectangle box = nodes[i];
            for (Index child = i + 1; child < end; ++child) box.include(nodes[child]);
            nodes[size + i / StripTree::fan] = box;
            if (strips != nullptr) strips[size + i / StripTree::fan] = strip_over(box, nodes, strips, i, end);
        }
        nodes += size;
        if (strips != nullptr) strips += size;
    }
}

// Returns the strips for all nodes of a tree whose boxes are built. Leaf i has the strip leaves[order[i]].
template <class Device>
ArrayOn<Device, Strip> strips_of_tree(Device& device, BoxTreeView<2> tree, std::span<const Index> order,
                                      const Strip* leaves) {
    ArrayOn<Device, Strip> result(StripTree::node_count(tree.leaves));
    const Rectangle* nodes = tree.nodes;
    Strip* strips = result.data();
    device.for_each(order.size(), [=] SHOAL_HD(std::size_t i) { strips[i] = leaves[order[i]]; });
    for (int level = 0; tree.level_size(level) > 1; ++level) {
        const Index size = tree.level_size(level);
        device.for_each(tree.level_size(level + 1), [=] SHOAL_HD(std::size_t i) {
            const Index first = static_cast<Index>(i) * StripTree::fan;
            strips[size + i] =
                strip_over(nodes[size + i], nodes, strips, first, std::min(first + StripTree::fan, size));
        });
        nodes += size;
        strips += size;
    }
    return result;
}

}  // namespace shoal::spatial
