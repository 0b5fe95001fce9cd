// Builds a VectorIndex: it orders the slots, sorts them into cells or islands, and rounds the vectors.
#pragma once

#include <numbers>
#include <numeric>

#include "spatial/order/row_order.hpp"
#include "spatial/vectors/filter_choices.hpp"
#include "spatial/vectors/islands.hpp"

namespace shoal::spatial {

// This is what is known of the searches that an index will serve.
struct ExpectedSearches {
    double limit = infinity;  // None reaches beyond this reduced distance.
    bool has_outside_queries = false;
};

// Slots take the rows in steps of n divided by the golden ratio, modulo n. Any run of slots is then a fair
// sample, however the input is sorted, and soon gives each row a good bound on its k-distance.
inline std::uint64_t golden_step(Index n) {
    auto step = static_cast<std::uint64_t>(n / std::numbers::phi);
    while (n > 0 && std::gcd(step, n) != 1) ++step;
    return step;
}

// Fills the arrays, of which only the scaling is given, and returns their view.
template <class Device>
Sketch sketch_vectors(Device& device, Coordinates points, Metric metric, SketchArrays<Device>& arrays) {
    device.job().enter("rounding vectors");
    arrays.squared_lengths = ArrayOn<Device, double>(points.rows);
    double* square = arrays.squared_lengths.data();
    // A negative value marks a row that is not finite.
    device.for_each(
        points.rows,
        [=] SHOAL_HD(std::size_t i) { square[i] = points.is_finite(i) ? points.squared_length(i) : -1; },
        divide_up(1 << 16, points.dimensions));
    const auto order = isolated_last(device, points.rows, [=] SHOAL_HD(std::size_t i) {
        return is_angular(metric) ? square[i] > 0 : square[i] >= 0;
    });
    const Index slots = order.indexed;
    const Index* in_order = order.rows.data();
    const std::uint64_t step = golden_step(slots);
    arrays.rows = ArrayOn<Device, Index>(points.rows);
    Index* row = arrays.rows.data();
    device.for_each(points.rows,
                    [=] SHOAL_HD(std::size_t i) { row[i] = in_order[i < slots ? i * step % slots : i]; });
    arrays.centre = device.upload(arrays.scaling.centre);
    return {points,           metric, row, slots, square, arrays.centre.data(), arrays.scaling.scale,
            points.dimensions};
}

// The points must outlive the index.
template <class Device>
VectorIndex<Device> build_vector_index(Device& device, Coordinates points, Metric metric, Scaling scaling,
                                       ExpectedSearches searches) {
    SketchArrays<Device> arrays{{}, std::move(scaling)};
    Sketch sketch = sketch_vectors(device, points, metric, arrays);
    const float reach = sketch.reach(searches.limit);
    // These come first, because the first slots are no fair sample once they are sorted.
    const Scoring scoring = choose_scoring(device, sketch, searches.limit);
    const std::vector<double> passing_shares = sample_passing_shares(device, sketch, searches.limit);

    Cells<Device> cells;
    auto centres = choose_centres(device, sketch);
    // Islands do what cells cannot if there are more groups of vectors than centres.
    if (searches.limit < infinity && !searches.has_outside_queries && centres.has_strays())
        cells = sort_into_islands(device, sketch, arrays.rows.data(), searches.limit);
    if (cells.cell_of.empty() && centres.suit(reach))
        cells = build_cells(device, sketch, arrays.rows.data(), std::move(centres));
    if (!passing_shares.empty()) {
        const double scored_share = share_of_tiles_within(device, {sketch, cells.view}, reach);
        sketch.filtered_dimensions = cheapest_dimensions(points.dimensions, passing_shares, scored_share);
    }
    sketch.scoring = scoring;
    device.job().enter("rounding vectors");
    return round_vectors(device, sketch, std::move(arrays), std::move(cells));
}

// Puts vectors from outside into the form in which they can search the index.
template <class Device>
VectorIndex<Device> index_queries(Device& device, const VectorIndex<Device>& searched, Coordinates queries) {
    assert(searched.cells.view.islands == 0);
    SketchArrays<Device> arrays{{}, searched.scaling};
    Sketch sketch = sketch_vectors(device, queries, searched.sketch.metric, arrays);
    sketch.filtered_dimensions = searched.sketch.filtered_dimensions;
    sketch.scoring = searched.sketch.scoring;
    Cells<Device> cells;
    if (searched.cells.view.centres > 0 && sketch.slots > 0)
        cells = sort_into_cells(device, sketch, arrays.rows.data(), searched.cells.view);
    return round_vectors(device, sketch, std::move(arrays), std::move(cells));
}

}  // namespace shoal::spatial
