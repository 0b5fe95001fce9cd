// The tree over a polygon's chunks, and that over a layer's polygons.
#pragma once

#include "cocluster/band.hpp"
#include "spatial/box_tree.hpp"

namespace shoal::cocluster {

struct Tree : spatial::BoxTreeView<2> {
    const Band* bands;  // one for each node, or null

    SHOAL_HD const Rectangle& root() const { return nodes[node_count(leaves) - 1]; }

    // `node` is one of this tree's own, here and below.
    SHOAL_HD const Band* band_of(const Rectangle& node) const {
        return bands == nullptr ? nullptr : bands + (&node - nodes);
    }

    // Whether it may meet what is in this box, and in this band unless that is null.
    SHOAL_HD bool may_meet(const Rectangle& node, const Rectangle& box, const Band* band) const {
        return node.meets(box) && ((bands == nullptr && band == nullptr) || bands_meet(node, box, band));
    }

    // Out of line, so that searches without bands stay small.
    SHOAL_HD __attribute__((noinline)) bool bands_meet(const Rectangle& node, const Rectangle& box,
                                                       const Band* band) const {
        if (bands == nullptr) return band->may_meet(intersection(node, box));
        const Band& own = bands[&node - nodes];
        return band == nullptr ? own.may_meet(intersection(node, box))
                               : own.may_meet(*band, intersection(node, box));
    }
};

// The band of a node from its children, which are [first, end) in these arrays.
SHOAL_HD inline Band band_over(const Rectangle& box, const Rectangle* nodes, const Band* bands, Index first,
                               Index end) {
    return Band::around(box, [&](const auto& include) {
        for (Index child = first; child < end; ++child) {
            if (nodes[child].low[0] <= nodes[child].high[0]) include(nodes[child], bands[child]);
        }
    });
}

SHOAL_HD inline Band band_over(const Rectangle& box, const Point* points, Index count) {
    return Band::around(box, [&](const auto& include) {
        for (Index i = 0; i < count; ++i) include(box_of(points[i], points[i]), Band{});
    });
}

// Fills the nodes over these leaves on the levels above `from`, up to `to` or the root. `bands` may be null.
SHOAL_HD inline void build_levels(Rectangle* nodes, Band* bands, Index leaves, Tree::Range range, int from,
                                  int to) {
    const spatial::BoxTreeView<2> tree{nodes, leaves};
    for (int level = 0; level < to && tree.level_size(level) > 1; ++level) {
        const Index size = tree.level_size(level);
        const Index last = (range.end - 1) >> (Tree::fan_bits * level);
        for (Index i = range.begin >> (Tree::fan_bits * level); level >= from && i <= last; i += Tree::fan) {
            const Index end = std::min(i + Tree::fan, size);
            Rectangle box = nodes[i];
            for (Index child = i + 1; child < end; ++child) box.include(nodes[child]);
            nodes[size + i / Tree::fan] = box;
            if (bands != nullptr) bands[size + i / Tree::fan] = band_over(box, nodes, bands, i, end);
        }
        nodes += size;
        if (bands != nullptr) bands += size;
    }
}

// The bands of a tree whose boxes are built, given those of its leaves in another order.
template <class Device>
ArrayOn<Device, Band> bands_of_tree(Device& device, spatial::BoxTreeView<2> tree,
                                    std::span<const Index> order, const Band* leaves) {
    ArrayOn<Device, Band> result(Tree::node_count(tree.leaves));
    const Rectangle* nodes = tree.nodes;
    Band* bands = result.data();
    device.for_each(order.size(), [=] SHOAL_HD(std::size_t i) { bands[i] = leaves[order[i]]; });
    for (int level = 0; tree.level_size(level) > 1; ++level) {
        const Index size = tree.level_size(level);
        device.for_each(tree.level_size(level + 1), [=] SHOAL_HD(std::size_t i) {
            const Index first = static_cast<Index>(i) * Tree::fan;
            bands[size + i] =
                band_over(nodes[size + i], nodes, bands, first, std::min(first + Tree::fan, size));
        });
        nodes += size;
        bands += size;
    }
    return result;
}

}  // namespace shoal::cocluster
