// An index of vectors in many dimensions, where no tree helps. A query lets the device's Filter score pairs
// in low precision, a block at a time. The float8 distance then decides among the few pairs that pass. If the
// vectors have been sorted into cells, the filter skips the tiles whose cells are too far apart.
//
// Vectors from outside are put in a VectorIndex of their own, with this one's Scaling and centres. They are
// then the rows of each block, and this index has the columns.
#pragma once

#include <numbers>
#include <numeric>

#include "spatial/order/row_order.hpp"
#include "spatial/vectors/filter_dimensions.hpp"
#include "spatial/vectors/pair_block.hpp"
#include "spatial/vectors/sketch.hpp"
#include "spatial/vectors/vector_cells.hpp"

namespace shoal::spatial {

// This owns the arrays that its Sketch points to, except for the points themselves.
template <class Device>
struct VectorIndex {
    Scaling scaling;
    UploadedTo<Device, double> centre;
    ArrayOn<Device, double> squared_lengths;
    ArrayOn<Device, Index> rows;  // The isolated rows follow those of the slots.
    ArrayOn<Device, Rounded> rounded;
    ArrayOn<Device, float> row_biases;
    ArrayOn<Device, float> column_biases;
    Cells<Device> cells;
    Sketch sketch;
    Filter<Device> filter;

    Index size() const { return sketch.slots; }
};

// Slots take the rows in steps of n divided by the golden ratio, modulo n. Any run of slots is then a fair
// sample, however the input is sorted, and soon gives each row a good bound on its k-distance.
inline std::uint64_t golden_step(Index n) {
    auto step = static_cast<std::uint64_t>(n / std::numbers::phi);
    while (n > 0 && std::gcd(step, n) != 1) ++step;
    return step;
}

// The row biases are set for queries within the reduced distance `limit`. The points must outlive the index.
// For outside queries, pass the index that they will search.
template <class Device>
VectorIndex<Device> build_vector_index(Device& device, Coordinates points, Metric metric, Scaling scaling,
                                       double limit, VectorIndex<Device>* searched = nullptr) {
    device.job().enter("rounding vectors");
    const std::size_t grain = divide_up(1 << 16, points.dimensions);
    ArrayOn<Device, double> squared_lengths(points.rows);
    double* square = squared_lengths.data();
    // A negative value marks a row that is not finite.
    device.for_each(
        points.rows,
        [=] SHOAL_HD(std::size_t i) { square[i] = points.is_finite(i) ? points.squared_length(i) : -1; },
        grain);
    const auto order = isolated_last(device, points.rows, [=] SHOAL_HD(std::size_t i) {
        return is_angular(metric) ? square[i] > 0 : square[i] >= 0;
    });
    const Index slots = order.indexed;
    const Index* in_order = order.rows.data();
    const std::uint64_t step = golden_step(slots);
    ArrayOn<Device, Index> rows(points.rows);
    Index* row = rows.data();
    device.for_each(points.rows,
                    [=] SHOAL_HD(std::size_t i) { row[i] = in_order[i < slots ? i * step % slots : i]; });

    auto centre = device.upload(scaling.centre);
    Sketch sketch{points, metric, row, slots, square, centre.data(), scaling.scale, points.dimensions};
    Cells<Device> cells;
    if (searched == nullptr) {
        // This comes first, because the first slots are no fair sample once they are sorted into cells.
        const std::vector<double> passing_shares = sample_passing_shares(device, sketch, limit);
        cells = build_cells(device, sketch, row, sketch.reach(limit));
        if (!passing_shares.empty()) {
            const double scored_share = share_of_tiles_within(device, cells.view, slots, sketch.reach(limit));
            sketch.filtered_dimensions = cheapest_dimensions(points.dimensions, passing_shares, scored_share);
        }
    } else {
        sketch.filtered_dimensions = searched->sketch.filtered_dimensions;
        if (Cells<Device>& theirs = searched->cells; theirs.view.centres > 0 && slots > 0)
            cells = sort_into_cells(device, sketch, row, theirs.centres.view(), theirs.view);
    }

    device.job().enter("rounding vectors");
    VectorIndex<Device> result{std::move(scaling),
                               std::move(centre),
                               std::move(squared_lengths),
                               std::move(rows),
                               ArrayOn<Device, Rounded>(slots),
                               filled(device, PairBlock::padded(slots), Biases::never),
                               filled(device, PairBlock::padded(slots), Biases::never),
                               std::move(cells),
                               sketch,
                               Filter<Device>(device, sketch)};
    Rounded* rounded = result.rounded.data();
    float* row_bias = result.row_biases.data();
    float* column_bias = result.column_biases.data();
    device.for_each(
        slots,
        [=] SHOAL_HD(std::size_t s) {
            rounded[s] = measure_rounding(sketch, static_cast<Index>(s),
                                          [](double x) { return Filter<Device>::round(x); });
            row_bias[s] = Biases::of_row(sketch, rounded[s], limit);
            column_bias[s] = Biases::of_column(sketch, rounded[s]);
        },
        grain);
    return result;
}

// Puts vectors from outside into the form in which they can search the index.
template <class Device>
VectorIndex<Device> index_queries(Device& device, VectorIndex<Device>& searched, Coordinates queries) {
    return build_vector_index(device, queries, searched.sketch.metric, searched.scaling, infinity, &searched);
}

// Returns some of the index's vectors as queries. The slots must ascend, and the index must outlive the
// result.
template <class Device>
VectorIndex<Device> select_slots(Device& device, const VectorIndex<Device>& index,
                                 std::span<const Index> slots) {
    auto rows = gather(device, index.sketch.rows, slots);
    Sketch sketch = index.sketch;
    sketch.rows = rows.data();
    sketch.slots = static_cast<Index>(slots.size());
    Cells<Device> cells{.view = index.cells.view};
    if (cells.view.centres > 0) cells.cell_of = gather(device, cells.view.cell_of, slots);
    cells.view.cell_of = cells.cell_of.data();
    return {.scaling = {},
            .centre = {},
            .squared_lengths = {},
            .rows = std::move(rows),
            .rounded = gather(device, index.rounded.data(), slots),
            .row_biases = filled(device, PairBlock::padded(sketch.slots), Biases::never),
            .column_biases = {},
            .cells = std::move(cells),
            .sketch = sketch,
            .filter = Filter<Device>(device, sketch)};
}

// This names some of the pairs of 32 rows of a block. Rows and groups of columns count from the block's
// start.
struct PassedPairs {
    Index first_row;
    lanes::Mask rows;
    Index first_group;
    Index end_group;
    std::uint64_t bits = ~std::uint64_t{0};  // Only these bits of each word are read.
};

// Calls visit(lane, slot) for each of those pairs that passed the filter. A row has a lane, and the slot is
// the column's.
template <class Device, class Visit>
SHOAL_HD void for_each_candidate(const PairBlock& block, PassedPairs wanted, StopToken stop, Visit visit) {
    for (Index group = wanted.first_group; group < wanted.end_group; ++group) {
        if (!block.is_wanted(wanted.first_row, group)) continue;
        const std::uint64_t* words = &block.word(wanted.first_row, group);
        const lanes::Mask passed =
            wanted.rows & lanes::where([&](std::size_t lane) { return (words[lane] & wanted.bits) != 0; });
        if (passed == 0) continue;
        if (lanes::must_stop(stop)) return;
        const Index first = block.first_column + group * PairBlock::group;
        lanes::each(passed, [&](Index lane) {
            for (std::uint64_t word = words[lane] & wanted.bits; word != 0; word &= word - 1)
                visit(lane, first + Filter<Device>::column_of(lowest_bit(word)));
        });
    }
}

}  // namespace shoal::spatial
