// A static spatial index for either device: a packed Hilbert R-tree (Kamel and Faloutsos, CIKM 1993).
//
// Boxes are sorted along the curve and grouped four at a time, level upon level, so the tree needs no
// pointers and a search no stack. The curve runs over the ranks of the centres rather than their values,
// so that a far outlier cannot squeeze all other boxes into one cell.
#pragma once

#include <bit>
#include <span>

#include "core/algorithms.hpp"
#include "geometry/box.hpp"

namespace shoal {

// The place on the Hilbert curve of a cell with `bits` bits an axis (Skilling, AIP Conf. Proc. 707, 2004).
template <std::size_t Dimensions>
SHOAL_HD std::uint64_t hilbert_key(std::array<std::uint32_t, Dimensions> cell, int bits) {
    for (int bit = bits - 1; bit > 0; --bit) {
        const std::uint32_t below = (1U << bit) - 1;
        for (std::size_t d = 0; d < Dimensions; ++d) {
            const std::uint32_t is_set = 0U - ((cell[d] >> bit) & 1U);
            const std::uint32_t exchanged = (cell[0] ^ cell[d]) & below & ~is_set;
            cell[0] ^= exchanged | (below & is_set);
            cell[d] ^= exchanged;
        }
    }
    std::uint64_t gray = 0;
    for (int bit = bits - 1; bit >= 0; --bit) {
        for (std::size_t d = 0; d < Dimensions; ++d) gray = gray << 1 | ((cell[d] >> bit) & 1U);
    }
    // Counted in steps of one, so that callers' loops vectorise.
    for (int step = 0; step < 6; ++step) gray ^= gray >> (1 << step);
    return gray;
}

// The order along the curve of boxes that hold no NaN.
template <class Device, int Dimensions>
ArrayOn<Device, Index> hilbert_order(Device& device, std::span<const geometry::Box<Dimensions>> boxes) {
    using Cell = std::array<std::uint32_t, Dimensions>;
    const std::size_t n = boxes.size();
    const int rank_bits = std::max(1, static_cast<int>(std::bit_width(n)));
    const int bits = std::min(rank_bits, 64 / Dimensions);

    ArrayOn<Device, Cell> cells(n);
    ArrayOn<Device, std::uint64_t> keys(n);
    Cell* cell = cells.data();
    for (int d = 0; d < Dimensions; ++d) {
        std::uint64_t* key = keys.data();
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            const double centre = boxes[i].low[d] / 2 + boxes[i].high[d] / 2;
            // An empty box has no centre, and the devices differ in the NaN that they make of it.
            key[i] = centre <= infinity ? sort_key(centre) : 0;
        });
        auto by_centre = indices(device, n);
        device.sort_pairs(keys, by_centre);
        const std::uint64_t* sorted = keys.data();
        const Index* box = by_centre.data();
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            // Equal centres share a rank, or a row of boxes would be shuffled along this axis.
            const auto is_lower = [&](std::size_t j) { return sorted[j] < sorted[i]; };
            const std::size_t rank =
                i == 0 || is_lower(i - 1) ? i : partition_point(std::size_t{0}, i, is_lower);
            cell[box[i]][d] = static_cast<std::uint32_t>(rank >> (rank_bits - bits));
        });
    }
    std::uint64_t* key = keys.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) { key[i] = hilbert_key(cell[i], bits); });
    auto order = indices(device, n);
    device.sort_pairs(keys, order, bits * Dimensions);
    return order;
}

// What a loop body captures to search a BoxTree. Level 0 holds the leaves, in the tree's order; node i of
// level l covers leaves [i * 4^l, (i + 1) * 4^l).
template <int Dimensions>
struct BoxTreeView {
    static constexpr int fan_bits = 2;
    static constexpr Index fan = 1 << fan_bits;

    const geometry::Box<Dimensions>* nodes;
    Index leaves;

    // The leaves of one node.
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

    // Walks depth-first from the left. enter(box, leaves) says whether a node, or a leaf, is of interest;
    // visit(leaf) is called for each such leaf, and returns false to end the search.
    template <class Enter, class Visit>
    SHOAL_HD void search(Enter enter, Visit visit) const {
        if (leaves == 0) return;
        int level = 0;
        std::size_t level_start = 0;
        while (level_size(level) > 1) level_start += level_size(level++);
        const int top = level;
        for (Index node = 0;;) {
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

template <class Device, int Dimensions>
class BoxTree {
public:
    using View = BoxTreeView<Dimensions>;

    // `boxes` are in the device's memory, and are copied.
    BoxTree(Device& device, std::span<const geometry::Box<Dimensions>> boxes)
        : order_(hilbert_order(device, boxes)), nodes_(View::node_count(boxes.size())) {
        build(device, boxes.data(), order(), nodes_.data());
    }

    View view() const { return {nodes_.data(), static_cast<Index>(order_.size())}; }

    // Which box each leaf is. Searches made in this order touch the same nodes, and so run faster.
    std::span<const Index> order() const { return {order_.data(), order_.size()}; }

    // Public only because nvcc allows a device lambda in no other kind of member.
    static void build(Device& device, const geometry::Box<Dimensions>* boxes, std::span<const Index> order,
                      geometry::Box<Dimensions>* level) {
        device.for_each(order.size(), [=] SHOAL_HD(std::size_t i) { level[i] = boxes[order[i]]; });
        for (std::size_t size = order.size(); size > 1; level += size, size = divide_up(size, View::fan)) {
            device.for_each(divide_up(size, View::fan), [=] SHOAL_HD(std::size_t i) {
                const std::size_t first = i * View::fan;
                geometry::Box<Dimensions> box = level[first];
                for (std::size_t child = first + 1; child < first + View::fan && child < size; ++child) {
                    box.include(level[child]);
                }
                level[size + i] = box;
            });
        }
    }

private:
    ArrayOn<Device, Index> order_;
    ArrayOn<Device, geometry::Box<Dimensions>> nodes_;
};

}  // namespace shoal
