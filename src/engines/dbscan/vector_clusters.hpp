// DBSCAN on a VectorIndex. The blocks on and above the diagonal give every pair once.
#pragma once

#include "engines/dbscan/links.hpp"
#include "spatial/vectors/tile_order.hpp"
#include "spatial/vectors/vector_index.hpp"

namespace shoal::dbscan {

using spatial::PairBlock;

// Links the pairs that passed the filter and are truly near. Each item takes 32 rows and 1,024 columns.
template <class Device>
void link_candidates(Device& device, spatial::Sketch sketch, PairBlock block, double limit, PairLinks links) {
    namespace lanes = spatial::lanes;
    constexpr Index steps_per_item = 8;
    const Index bands = block.bands();
    const StopToken stop = device.stop_token();
    const auto link = [=] SHOAL_HD(Index item) {
        const Index band = item % bands;
        const Index begin = item / bands * steps_per_item;
        const spatial::BandPairs wanted{band, lanes::all, begin,
                                        std::min(begin + steps_per_item, block.width)};
        const Index first = block.first_row + band * lanes::count;
        lanes::Each<Index> members;
        lanes::every([&](Index lane) { members[lane] = first + lane; });
        spatial::for_each_passed<Device>(block, wanted, stop, [&](Index lane, Index other) {
            const Index slot = first + lane;
            if (other <= slot || links.are_joined(members[lane], other)) return;
            if (sketch.distance(slot, sketch, other) <= limit) links.add(slot, other);
        });
    };
    lanes::for_each_group(device, divide_up(block.width, steps_per_item) * bands, link, 8);
}

template <class Device>
void link_vectors(Device& device, spatial::VectorIndex<Device>& index, double limit, const PairLinks& links) {
    const spatial::Sketch sketch = index.sketch;
    if (sketch.slots == 0) return;
    // Without cells, square blocks read the least memory.
    const Index side = index.filter.side();
    const Index most_rows =
        std::min(sketch.slots, index.cells.cell_of.empty() ? side : index.filter.max_rows());
    spatial::TileOrder<Device> order(device, {index.sorted(), index.sorted()}, most_rows,
                                     index.block_pairs());
    const spatial::Rounded* rounded = index.rounded.data();
    float* biases = index.row_biases.data();
    float* reaches = order.reaches();
    device.for_each(sketch.slots, [=] SHOAL_HD(std::size_t slot) {
        biases[slot] = spatial::Biases::of_row(sketch, rounded[slot], limit);
        if (slot < PairBlock::padded(most_rows)) reaches[slot] = sketch.reach(limit);
    });
    for (Index first = 0; first < sketch.slots;) {
        PairBlock block{first,   std::min(order.next_rows(), sketch.slots - first),
                        biases,  index.column_biases.data(),
                        nullptr, true};
        order.begin_strip(device, block);
        while (order.next(device, block, side / PairBlock::tile)) {
            device.job().enter("comparing vectors", first, sketch.slots);
            index.filter.score(device, index.filter, block);
            link_candidates(device, sketch, block, limit, links);
        }
        first += block.rows;
    }
}

// The index must have been built for this limit, which is eps as a reduced distance.
template <class Device>
Vector<Label> cluster_index(Device& device, spatial::VectorIndex<Device>& index, double limit,
                            spatial::Weights weights, const Density& density) {
    return cluster_pairs(device, {index.rows.data(), index.rows.size()}, weights, density.min_points,
                         [&](const PairLinks& links) { link_vectors(device, index, limit, links); });
}

}  // namespace shoal::dbscan
