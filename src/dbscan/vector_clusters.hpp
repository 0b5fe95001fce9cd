// DBSCAN on a VectorIndex. The blocks on and above the diagonal give every pair once.
#pragma once

#include "core/work_count.hpp"
#include "dbscan/links.hpp"
#include "spatial/vector_index.hpp"

namespace shoal::dbscan {

using spatial::PairBlock;

// Links the pairs that passed the filter and are truly near. Each item takes one row and 1,024 columns.
template <class Device>
void link_candidates(Device& device, spatial::Sketch sketch, PairBlock block, double limit, Links links) {
    constexpr Index groups_per_item = 16;
    const StopToken stop = device.stop_token();
    const auto link = [=] SHOAL_HD(std::size_t item) {
        const Index row = static_cast<Index>(item) % block.rows;
        const Index begin = static_cast<Index>(item) / block.rows * groups_per_item;
        const Index slot = block.first_row + row;
        const Index diagonal = block.is_upper_triangle ? row / PairBlock::group : 0;
        Index member = slot;
        const auto link_if_near = [&](Index other) {
            if (other <= slot || links.are_joined(member, other)) return true;
            if (sketch.distance(slot, sketch, other) <= limit) links.add(slot, other);
            return !stop.requested();
        };
        spatial::for_each_candidate<Device>(block, row, std::max(begin, diagonal),
                                            std::min(begin + groups_per_item, block.groups()), link_if_near);
    };
    device.for_each(divide_up(block.groups(), groups_per_item) * block.rows, link, 256);
}

// The index must have been built with this limit, which is eps as a reduced distance.
template <class Device>
Vector<Label> cluster_vectors(Device& device, spatial::VectorIndex<Device>& index, double limit,
                              const Density& density) {
    const Index slots = index.sketch.slots;
    const Index side = std::min(index.filter.side(), PairBlock::padded(slots));
    ArrayOn<Device, std::uint64_t> words(std::size_t{side} * side / PairBlock::group);

    return cluster_pairs(device, {index.rows.data(), index.rows.size()}, density, [&](const Links& links) {
        std::size_t round = 0;
        for (Index row = 0; row < slots; row += side) {
            const std::size_t strips = divide_up(slots, side);
            for (Index column = row; column < slots; column += side) {
                device.job().enter("comparing vectors", round++, strips * (strips + 1) / 2);
                const PairBlock block{row,
                                      std::min(side, slots - row),
                                      column,
                                      std::min(side, slots - column),
                                      row == column,
                                      index.row_biases.data(),
                                      index.column_biases.data(),
                                      words.data()};
                count_work(std::size_t{block.rows} * block.groups());
                index.filter.score(device, index.filter, block);
                link_candidates(device, index.sketch, block, limit, links);
            }
        }
    });
}

}  // namespace shoal::dbscan
