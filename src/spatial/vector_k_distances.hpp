// Finds k-distances in a VectorIndex. A batch of rows passes over all columns. As a row's k-th nearest comes
// closer, its bias is tightened, so that the filter passes fewer and fewer columns.
#pragma once

#include "spatial/nearest_heap.hpp"
#include "spatial/vector_index.hpp"

namespace shoal::spatial {

// Sets distance[row] to the reduced distance from each indexed row to its k-th nearest, if there are k.
// The index must have been built with an infinite limit. This changes its row biases.
template <class Device>
void measure_k_distances(Device& device, VectorIndex<Device>& index, Index k, double* distance) {
    const Sketch sketch = index.sketch;
    if (k > sketch.slots) return;

    Filter<Device>& filter = index.filter;
    const auto batch =
        static_cast<Index>(rows_per_batch(std::min(sketch.slots, filter.max_rows()), k, PairBlock::tile));
    const std::size_t width = std::size_t{filter.side()} * filter.side() / batch;
    const Index max_columns =
        PairBlock::padded(static_cast<Index>(std::min<std::size_t>({width, filter.side(), sketch.slots})));
    ArrayOn<Device, std::uint64_t> words(std::size_t{batch} * max_columns / PairBlock::group);
    ArrayOn<Device, double> heaps(std::size_t{batch} * k);
    double* heap_values = heaps.data();
    const Rounded* rounded = index.rounded.data();
    float* row_bias = index.row_biases.data();
    const StopToken stop = device.stop_token();

    for (Index first = 0; first < sketch.slots; first += batch) {
        PairBlock block{first,
                        std::min(batch, sketch.slots - first),
                        0,
                        0,
                        false,
                        row_bias,
                        index.column_biases.data(),
                        words.data()};
        for (; block.first_column < sketch.slots; block.first_column += block.columns) {
            device.job().enter("finding nearest rows",
                               std::size_t{first / batch} * sketch.slots + block.first_column,
                               divide_up(sketch.slots, batch) * sketch.slots);
            // Each block doubles the columns seen so far, which lets about k more pairs of a row through.
            block.columns = std::min(std::clamp(block.first_column, Index{PairBlock::tile}, max_columns),
                                     sketch.slots - block.first_column);
            filter.score(device, filter, block);
            const auto search = [=] SHOAL_HD(std::size_t row) {
                const Index slot = first + static_cast<Index>(row);
                const NearestHeap nearest{heap_values + row, batch, k};
                if (block.first_column == 0) nearest.clear();
                for_each_candidate<Device>(
                    block, static_cast<Index>(row), 0, block.groups(), [&](Index other) {
                        nearest.offer(other == slot ? 0 : sketch.distance(slot, sketch, other));
                        return nearest.farthest() > 0 && !stop.requested();
                    });
                row_bias[slot] = Biases::of_row(sketch, rounded[slot], nearest.farthest());
                distance[sketch.rows[slot]] = nearest.farthest();
            };
            device.for_each(block.rows, search, 32);
        }
    }
}

}  // namespace shoal::spatial
