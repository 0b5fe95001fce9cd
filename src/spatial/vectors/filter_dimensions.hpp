// Chooses how many dimensions a filter looks at. Leaving some out only brings vectors closer, so it loses no
// neighbour. Under a small limit, the first few already tell nearly all pairs apart.
#pragma once

#include <vector>

#include "spatial/vectors/panel_vectors.hpp"

namespace shoal::spatial {

// The GPU's filter takes this many dimensions at a time, so only multiples of it are worth choosing.
inline constexpr Index dimension_step = 32;

// Pairs each of the first `side` vectors with each of the next `side`. Element i of the result is the number
// of pairs that are within `reach` after i + 1 steps of dimensions.
template <class Device>
Vector<Index> count_pairs_by_step(Device& device, PanelVectors vectors, Index side, Norm norm, float reach) {
    const float most = norm == Norm::l1 ? reach : reach * reach;
    auto counts = filled(device, divide_up(vectors.dimensions, dimension_step), Index{0});
    Index* count = counts.data();
    const Index panels = side / lanes::count;
    lanes::for_each_group(device, std::size_t{side} * panels, [=] SHOAL_HD(Index group) {
        const float* own = vectors.of(group % panels * lanes::count);
        const float* other = vectors.of(side + group / panels);
        lanes::Each<float> sums;
        for (std::size_t step = 0, d = 0; d < vectors.dimensions; ++step) {
            const std::size_t end = std::min<std::size_t>(d + dimension_step, vectors.dimensions);
            for (; d < end; ++d) {
                lanes::every([&](std::size_t lane) {
                    const float difference = own[d * lanes::count + lane] - other[d * lanes::count];
                    sums[lane] += std::abs(difference) * (norm == Norm::l1 ? 1 : std::abs(difference));
                });
            }
            const lanes::Mask near = lanes::where([&](std::size_t lane) { return sums[lane] <= most; });
            if (near == 0) return;
            lanes::each(1, [&](Index /*lane*/) { atomic::add(count[step], bit_count(near)); });
        }
    });
    return device.download(std::move(counts));
}

// Element i of the result is the share of pairs that a filter would pass after i + 1 steps of dimensions. It
// is empty if there is nothing to choose. The first slots must be a fair sample.
template <class Device>
std::vector<double> sample_passing_shares(Device& device, Sketch sketch, double limit) {
    const Index side = std::min<Index>(sketch.slots / 32, 1024) / lanes::count * lanes::count;
    if (sketch.points.dimensions <= dimension_step || side == 0 || limit == infinity) return {};
    PanelArrays<Device> sample(std::size_t{2} * side, sketch.points.dimensions);
    copy_to_panels(device, sketch, {sketch.rows, std::size_t{2} * side}, sample.view());
    const Vector<Index> counts =
        count_pairs_by_step(device, sample.view(), side, filter_norm(sketch.metric), sketch.reach(limit));
    std::vector<double> shares(counts.size());
    for (std::size_t step = 0; step < counts.size(); ++step) {
        // A small sample can miss the few pairs that pass only because dimensions are left out.
        const double unseen = step + 1 < counts.size() ? 1 : 0;
        shares[step] = (counts[step] + unseen) / side / side;
    }
    return shares;
}

// Returns how many of `all` dimensions make a search cheapest, if the filter scores `scored_share` of the
// pairs.
inline std::size_t cheapest_dimensions(std::size_t all, std::span<const double> passing_shares,
                                       double scored_share) {
    // A pair that passes is measured by one GPU thread, which costs roughly as much as filtering this many.
    constexpr double pairs_per_measurement = 4000;
    std::size_t best = all;
    double least = infinity;
    for (std::size_t step = 0; step < passing_shares.size(); ++step) {
        const std::size_t dimensions = std::min((step + 1) * dimension_step, all);
        const double cost = scored_share * static_cast<double>(dimensions) +
                            passing_shares[step] * pairs_per_measurement * static_cast<double>(all);
        if (cost < least) best = dimensions;
        least = std::min(least, cost);
    }
    return best;
}

}  // namespace shoal::spatial
