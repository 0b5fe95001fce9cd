#pragma once

#include "spatial/boxes/box_tree.hpp"

namespace shoal::spatial {

// Sorts boxes along the curve by the ranks of their centres on each axis. This takes a sort for each axis
// more than order_of_centres(), and is for axes that have no common unit, such as space and time.
template <class Device, int Axes>
ArrayOn<Device, Index> order_of_ranks(Device& device, std::span<const Box<Axes>> boxes) {
    const std::size_t n = boxes.size();
    ArrayOn<Device, std::array<double, Axes>> all_ranks(n);
    std::array<double, Axes>* ranks = all_ranks.data();
    for (int d = 0; d < Axes; ++d) {
        ArrayOn<Device, std::uint64_t> keys(n);
        std::uint64_t* key = keys.data();
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            const bool is_empty = boxes[i].low[d] > boxes[i].high[d];
            key[i] = is_empty ? 0 : sort_key(boxes[i].low[d] / 2 + boxes[i].high[d] / 2);
        });
        auto by_centre = indices(device, n);
        device.sort_pairs(keys, by_centre);
        const std::uint64_t* sorted = keys.data();
        const Index* box = by_centre.data();
        device.for_each(n, [=] SHOAL_HD(std::size_t i) {
            // Equal centres share a rank, or else a row of boxes would be shuffled along this axis.
            const auto is_lower = [&](std::size_t j) { return sorted[j] < sorted[i]; };
            const std::size_t rank =
                i == 0 || is_lower(i - 1) ? i : partition_point(std::size_t{0}, i, is_lower);
            ranks[box[i]][d] = static_cast<double>(rank);
        });
    }
    RowOrder<Device> order{indices(device, n), static_cast<Index>(n)};
    sort_along_curve<Axes>(device, order, BoxTreeView<Axes>::fan, [=] SHOAL_HD(Index i) { return ranks[i]; });
    return std::move(order.rows);
}

}  // namespace shoal::spatial
