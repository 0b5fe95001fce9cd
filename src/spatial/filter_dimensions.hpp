// Chooses how many dimensions a filter looks at. Leaving some out only brings vectors closer, so it loses no
// neighbour. Under a small limit, the first few already tell nearly all pairs apart.
#pragma once

#include "spatial/panel_vectors.hpp"

namespace shoal::spatial {

// Both devices' filters work through the dimensions in multiples of this.
inline constexpr Index dimension_step = 32;

// Pairs each of the first `side` vectors with each of the next `side`. Element i of the result is the number
// of pairs that are within `reach` after i + 1 steps of dimensions.
template <class Device>
Vector<Index> count_pairs_by_step(Device& device, PanelVectors vectors, Index side, float reach) {
    auto counts = filled(device, divide_up(vectors.dimensions, dimension_step), Index{0});
    Index* count = counts.data();
    const Index panels = side / lanes::count;
    lanes::for_each_group(device, std::size_t{side} * panels, [=] SHOAL_HD(Index group) {
        const float* own = vectors.of(group % panels * lanes::count);
        const float* other = vectors.of(side + group / panels);
        lanes::Each<float> squares;
        for (std::size_t step = 0, d = 0; d < vectors.dimensions; ++step) {
            const std::size_t end = std::min<std::size_t>(d + dimension_step, vectors.dimensions);
            for (; d < end; ++d) {
                lanes::every([&](std::size_t lane) {
                    const float difference = own[d * lanes::count + lane] - other[d * lanes::count];
                    squares[lane] += difference * difference;
                });
            }
            const lanes::Mask near =
                lanes::where([&](std::size_t lane) { return squares[lane] <= reach * reach; });
            if (near == 0) return;
            lanes::each(1, [&](Index /*lane*/) { atomic::add(count[step], bit_count(near)); });
        }
    });
    return device.download(std::move(counts));
}

// Returns the number of leading dimensions with which a search within `reach` is expected to cost least. The
// first slots must be a fair sample.
template <class Device>
Index choose_filter_dimensions(Device& device, Sketch sketch, float reach) {
    const auto all = static_cast<Index>(sketch.points.dimensions);
    const Index side = std::min<Index>(sketch.slots / 32, 1024) / lanes::count * lanes::count;
    if (all <= dimension_step || side == 0) return all;
    PanelArrays<Device> sample(std::size_t{2} * side, all);
    copy_to_panels(device, sketch, {sketch.rows, std::size_t{2} * side}, sample.view());
    const Vector<Index> passed = count_pairs_by_step(device, sample.view(), side, reach);

    // A pair that passes is measured by one GPU thread, which costs roughly as much as filtering this many.
    constexpr double pairs_per_measurement = 4000;
    const double cost_of_passing = pairs_per_measurement * all / side / side;
    Index best = all;
    double least = all + cost_of_passing * passed.back();
    for (Index dimensions = dimension_step; dimensions < all; dimensions += dimension_step) {
        // One pair is added, because a small sample can miss all that would pass.
        const double cost = dimensions + cost_of_passing * (passed[dimensions / dimension_step - 1] + 1);
        if (cost < least) best = dimensions;
        least = std::min(least, cost);
    }
    return best;
}

}  // namespace shoal::spatial
