// An index of vectors in many dimensions, where no tree helps. A query lets the device's Filter score all
// pairs in low precision, a block at a time. The float8 distance then decides among the few pairs that pass.
//
// Vectors from outside are put in a VectorIndex of their own, with this one's Scaling. They are then the
// rows of each block, and this index has the columns.
#pragma once

#include <numbers>
#include <numeric>

#include "spatial/pair_block.hpp"
#include "spatial/row_order.hpp"
#include "spatial/sketch.hpp"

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
    Sketch sketch;
    Filter<Device> filter;
};

// Slots take the rows in steps of n divided by the golden ratio, modulo n. Any run of slots is then a fair
// sample, however the input is sorted, and soon gives each row a good bound on its k-distance.
inline std::uint64_t golden_step(Index n) {
    auto step = static_cast<std::uint64_t>(n / std::numbers::phi);
    while (n > 0 && std::gcd(step, n) != 1) ++step;
    return step;
}

// The row biases are set for queries within the reduced distance `limit`. The points must outlive the index.
template <class Device>
VectorIndex<Device> build_vector_index(Device& device, Coordinates points, Metric metric, Scaling scaling,
                                       double limit) {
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
    const Sketch sketch{points, metric, row, slots, square, centre.data(), scaling.scale};
    VectorIndex<Device> result{std::move(scaling),
                               std::move(centre),
                               std::move(squared_lengths),
                               std::move(rows),
                               ArrayOn<Device, Rounded>(slots),
                               filled(device, PairBlock::padded(slots), Biases::never),
                               filled(device, PairBlock::padded(slots), Biases::never),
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

// Calls visit(slot) for each column that passed the filter with this row of the block, until it returns
// false. Only the groups of columns in [begin, end) are read.
template <class Device, class Visit>
SHOAL_HD void for_each_candidate(const PairBlock& block, Index row, Index begin, Index end, Visit visit) {
    for (Index group = begin; group < end; ++group) {
        for (std::uint64_t word = block.word(row, group); word != 0; word &= word - 1) {
            const Index column = group * PairBlock::group + Filter<Device>::column_of(lowest_bit(word));
            if (!visit(block.first_column + column)) return;
        }
    }
}

}  // namespace shoal::spatial
