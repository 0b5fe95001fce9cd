// An index of vectors in many dimensions, where no tree helps. A query lets the device's Filter score pairs
// in low precision, a block at a time. The float8 distance then decides among the few pairs that pass. If the
// vectors have been sorted into cells, the filter skips the tiles whose cells are too far apart.
//
// Vectors from outside are put in a VectorIndex of their own, with this one's Scaling and centres. They are
// then the rows of each block, and this index has the columns. index_builder.hpp makes both kinds.
#pragma once

#include "spatial/vectors/vector_cells.hpp"

namespace shoal::spatial {

// These are the arrays that a Sketch points to, except for the points themselves.
template <class Device>
struct SketchArrays {
    ArrayOn<Device, Index> rows;  // The isolated rows follow those of the slots.
    Scaling scaling{};
    UploadedTo<Device, double> centre{};
    ArrayOn<Device, double> squared_lengths{};
};

template <class Device>
struct VectorIndex : SketchArrays<Device> {
    Cells<Device> cells;
    Sketch sketch;
    ArrayOn<Device, Rounded> rounded;
    ArrayOn<Device, float> row_biases;  // Each search sets these for its own reach.
    ArrayOn<Device, float> column_biases;
    Filter<Device> filter;

    Index size() const { return sketch.slots; }
    SortedSlots sorted() const { return {sketch, cells.view}; }

    // Returns the most pairs of tiles that a block should have. With cells, many of them are left out.
    std::size_t block_pairs() const {
        const std::size_t side = filter.side() / PairBlock::tile;
        const std::size_t pairs =
            side * side * (cells.view.cell_of != nullptr && !std::is_same_v<Device, Cpu> ? 4 : 1);
        return std::max<std::size_t>(pairs, filter.max_rows() / PairBlock::tile);
    }
};

// Completes an index whose slots are in their final order.
template <class Device>
VectorIndex<Device> round_vectors(Device& device, Sketch sketch, SketchArrays<Device> arrays,
                                  Cells<Device> cells) {
    VectorIndex<Device> index{std::move(arrays),
                              std::move(cells),
                              sketch,
                              ArrayOn<Device, Rounded>(sketch.slots),
                              filled(device, PairBlock::padded(sketch.slots), Biases::never),
                              filled(device, PairBlock::padded(sketch.slots), Biases::never),
                              Filter<Device>(device, sketch)};
    Rounded* rounded = index.rounded.data();
    float* column_bias = index.column_biases.data();
    const auto measure = [=] SHOAL_HD(std::size_t slot) {
        const Index row = sketch.rows[slot];
        rounded[slot] = measure_rounding(sketch, row, typename Filter<Device>::Rounding(sketch, row));
        column_bias[slot] = Biases::of_column(sketch, rounded[slot]);
    };
    device.for_each(sketch.slots, measure, divide_up(1 << 16, sketch.points.dimensions));
    return index;
}

// Returns some slots as an index of their own. They must ascend, and their arrays must outlive the result.
template <class Device>
VectorIndex<Device> select_slots(Device& device, SortedSlots all, std::span<const Index> slots) {
    SketchArrays<Device> arrays{gather(device, all.sketch.rows, slots)};
    Sketch sketch = all.sketch;
    sketch.rows = arrays.rows.data();
    sketch.slots = static_cast<Index>(slots.size());
    Cells<Device> cells{.view = all.cells};
    if (all.cells.cell_of != nullptr) {
        cells.cell_of = gather(device, all.cells.cell_of, slots);
        cells.view.cell_of = cells.cell_of.data();
    }
    return round_vectors(device, sketch, std::move(arrays), std::move(cells));
}

}  // namespace shoal::spatial
