// DBSCAN on a VectorIndex. The blocks on and above the diagonal give every pair once.
#pragma once

#include "engines/dbscan/links.hpp"
#include "spatial/vectors/vector_index.hpp"

namespace shoal::dbscan {

using spatial::PairBlock;

// Links the pairs that passed the filter and are truly near. Each item takes 32 rows and 1,024 columns.
template <class Device>
void link_candidates(Device& device, spatial::Sketch sketch, PairBlock block, double limit, PairLinks links) {
    namespace lanes = spatial::lanes;
    constexpr Index groups_per_item = 16;
    const auto bands = static_cast<Index>(divide_up(block.rows, lanes::count));
    const StopToken stop = device.stop_token();
    const auto link = [=] SHOAL_HD(Index item) {
        const Index row = item % bands * lanes::count;
        const Index begin = item / bands * groups_per_item;
        const Index diagonal = block.is_upper_triangle ? row / PairBlock::group : 0;
        const spatial::PassedPairs wanted{row, lanes::first(block.rows - row), std::max(begin, diagonal),
                                          std::min(begin + groups_per_item, block.groups())};
        const Index first = block.first_row + row;
        lanes::Each<Index> members;
        lanes::every([&](Index lane) { members[lane] = first + lane; });
        spatial::for_each_candidate<Device>(block, wanted, stop, [&](Index lane, Index other) {
            const Index slot = first + lane;
            if (other <= slot || links.are_joined(members[lane], other)) return;
            if (sketch.distance(slot, sketch, other) <= limit) links.add(slot, other);
        });
    };
    lanes::for_each_group(device, divide_up(block.groups(), groups_per_item) * bands, link, 8);
}

// The index must have been built with this limit, which is eps as a reduced distance.
template <class Device>
Vector<Label> cluster_index(Device& device, spatial::VectorIndex<Device>& index, double limit,
                            spatial::Weights weights, const Density& density) {
    const Index slots = index.sketch.slots;
    const Index side = std::min(index.filter.side(), PairBlock::padded(slots));
    ArrayOn<Device, std::uint64_t> words(std::size_t{side} * side / PairBlock::group);
    spatial::TileMarks<Device> marks(index.cells.view, index.cells.view, side, slots, side);
    const float reach = index.sketch.reach(limit);
    const auto reach_of = [=] SHOAL_HD(Index /*tile*/) { return reach; };

    return cluster_pairs(device, {index.rows.data(), index.rows.size()}, weights, density.min_points,
                         [&](const PairLinks& links) {
                             std::size_t round = 0;
                             for (Index row = 0; row < slots; row += side) {
                                 const std::size_t strips = divide_up(slots, side);
                                 for (Index column = row; column < slots; column += side) {
                                     device.job().enter("comparing vectors", round++,
                                                        strips * (strips + 1) / 2);
                                     PairBlock block{row,
                                                     std::min(side, slots - row),
                                                     column,
                                                     std::min(side, slots - column),
                                                     row == column,
                                                     index.row_biases.data(),
                                                     index.column_biases.data(),
                                                     words.data()};
                                     if (column == row) marks.mark_strip(device, block, -HUGE_VALF, reach_of);
                                     if (!marks.select(block)) continue;
                                     index.filter.score(device, index.filter, block);
                                     link_candidates(device, index.sketch, block, limit, links);
                                 }
                             }
                         });
}

}  // namespace shoal::dbscan
