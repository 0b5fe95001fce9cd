// A static index of boxes for either device: a packed Hilbert R-tree (Kamel and Faloutsos, CIKM 1993).
//
// Boxes are sorted along the curve and grouped four at a time, level upon level, so the tree needs no
// pointers and a search needs no stack. BoxTree owns the index and knows nothing of any query. A loop body
// captures its view, and can search for anything that it can test against a box.
//
// A .cu file that builds a BoxTree must include spatial/lanes.cuh.
#pragma once

#include <span>

#include "spatial/order/hilbert_order.hpp"

namespace shoal::spatial {

// Level 0 holds the leaves, one for each box, in the tree's order. Node i of level l covers the leaves from
// i * 4^l up to (i + 1) * 4^l. The levels follow each other in `nodes`, so the root is last.
template <int Dimensions>
struct BoxTreeView {
    static constexpr int fan_bits = 2;
    static constexpr Index fan = 1 << fan_bits;

    const Box<Dimensions>* nodes;
    Index leaves;

    // These are the leaves under one node.
    struct Range {
        Index begin;
        Index end;
    };

    SHOAL_HD static std::size_t node_count(std::size_t leaves) {
        std::size_t count = leaves;
        while (leaves > 1) count += leaves = divide_up(leaves, fan);
        return count;
    }

    SHOAL_HD Index level_size(int level) const {
        return static_cast<Index>(((std::uint64_t{leaves} - 1) >> (fan_bits * level)) + 1);
    }

    // Walks the tree depth-first, from the left. enter(box, range) says whether a node or a leaf is of
    // interest. visit(leaf) is called for each such leaf, and returns false to end the search.
    //
    // The walk keeps only its level and its node's number in that level. The first child of node i is 4i.
    // After a node comes its next sibling, i + 1. If that is a multiple of 4, the siblings are used up, and
    // dividing it by 4 gives the parent's next sibling. The walk ends when it has passed the last leaf.
    template <class Enter, class Visit>
    SHOAL_HD void search(Enter enter, Visit visit) const {
        if (leaves == 0) return;
        int level = 0;
        std::size_t level_start = 0;
        while (level_size(level) > 1) level_start += level_size(level++);
        const int top = level;
        for (Index node = 0;;) {
            count_work();
            const std::uint64_t end = std::uint64_t{node + 1} << (fan_bits * level);
            const Range range{static_cast<Index>(std::uint64_t{node} << (fan_bits * level)),
                              end < leaves ? static_cast<Index>(end) : leaves};
            if (enter(nodes[level_start + node], range)) {
                if (level > 0) {
                    level_start -= level_size(--level);
                    node *= fan;
                    continue;
                }
                if (!visit(node)) return;
            }
            if (range.end == leaves) return;
            for (++node; node % fan == 0 && level < top; node /= fan) level_start += level_size(level++);
        }
    }
};

// Sorts boxes along the curve. Those that are empty or infinite have no centre, and come last.
template <class Device, int Dimensions>
ArrayOn<Device, Index> order_of_centres(Device& device, std::span<const Box<Dimensions>> boxes) {
    const auto centre = [=] SHOAL_HD(std::size_t i) {
        std::array<double, Dimensions> point{};
        for (int d = 0; d < Dimensions; ++d) point[d] = boxes[i].low[d] / 2 + boxes[i].high[d] / 2;
        return point;
    };
    auto order = isolated_last(device, boxes.size(), [=] SHOAL_HD(std::size_t i) {
        bool is_finite = true;
        for (const double x : centre(i)) is_finite &= std::abs(x) < infinity;
        return is_finite;
    });
    sort_along_curve<Dimensions>(device, order, BoxTreeView<Dimensions>::fan, centre);
    return std::move(order.rows);
}

// Fills the nodes of a BoxTreeView, from the leaves up.
template <class Device, int Dimensions>
void build_levels(Device& device, const Box<Dimensions>* boxes, std::span<const Index> order,
                  Box<Dimensions>* level) {
    constexpr std::size_t fan = BoxTreeView<Dimensions>::fan;
    device.for_each(order.size(), [=] SHOAL_HD(std::size_t i) { level[i] = boxes[order[i]]; });
    for (std::size_t size = order.size(); size > 1; level += size, size = divide_up(size, fan)) {
        device.for_each(divide_up(size, fan), [=] SHOAL_HD(std::size_t i) {
            const std::size_t first = i * fan;
            Box<Dimensions> box = level[first];
            for (std::size_t child = first + 1; child < first + fan && child < size; ++child) {
                box.include(level[child]);
            }
            level[size + i] = box;
        });
    }
}

template <class Device, int Dimensions>
class BoxTree {
public:
    using View = BoxTreeView<Dimensions>;

    // The boxes are in the device's memory, and are copied. They may be empty, but hold no NaN.
    BoxTree(Device& device, std::span<const Box<Dimensions>> boxes)
        : BoxTree(device, boxes, order_of_centres(device, boxes)) {}

    // Groups the boxes in the given order instead, for axes that have no common unit.
    BoxTree(Device& device, std::span<const Box<Dimensions>> boxes, ArrayOn<Device, Index> order)
        : order_(std::move(order)), nodes_(View::node_count(boxes.size())) {
        assert(order_.size() == boxes.size());
        build_levels(device, boxes.data(), this->order(), nodes_.data());
    }

    View view() const { return {nodes_.data(), static_cast<Index>(order_.size())}; }

    // Leaf i is box order()[i]. Searches for the boxes themselves run faster in this order, because
    // neighbouring threads then read the same nodes.
    std::span<const Index> order() const { return {order_.data(), order_.size()}; }

private:
    ArrayOn<Device, Index> order_;
    ArrayOn<Device, Box<Dimensions>> nodes_;
};

}  // namespace shoal::spatial
