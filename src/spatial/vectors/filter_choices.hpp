// Chooses from a sample of pairs how a filter scores, and how many dimensions it looks at. Leaving some out
// only brings vectors closer, so it loses no neighbour. Under a small limit, the first few already tell
// nearly all pairs apart. The first slots must be a fair sample.
#pragma once

#include <vector>

#include "spatial/vectors/panel_vectors.hpp"

namespace shoal::spatial {

// The GPU's filter takes this many dimensions at a time, so only multiples of it are worth choosing.
inline constexpr Index dimension_step = 32;

// Element i of the result is the share of pairs that are near after i + 1 steps of dimensions. They are near
// within radius_for(length of one vector). The result is empty if there are few vectors.
template <class Device, class RadiusFor>
std::vector<double> sample_near_shares(Device& device, Sketch sketch, Index most_side, RadiusFor radius_for) {
    // Each of the first `side` vectors is paired with each of the next `side`.
    const Index side = std::min(sketch.slots / 32, most_side) / lanes::count * lanes::count;
    if (side == 0) return {};
    PanelArrays<Device> sample(std::size_t{2} * side, sketch.points.dimensions);
    const PanelVectors vectors = sample.view();
    copy_to_panels(device, sketch, {sketch.rows, std::size_t{2} * side}, vectors);
    const Norm norm = filter_norm(sketch.metric);
    auto counts = filled(device, divide_up(vectors.dimensions, dimension_step), Index{0});
    Index* count = counts.data();
    const Index panels = side / lanes::count;
    lanes::for_each_group(device, std::size_t{side} * panels, [=] SHOAL_HD(Index group) {
        const float* own = vectors.of(group % panels * lanes::count);
        const float* other = vectors.of(side + group / panels);
        const float radius = radius_for(vectors.lengths[side + group / panels]);
        const float most = norm == Norm::l1 ? radius : radius * std::abs(radius);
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
    const Vector<Index> near = device.download(std::move(counts));
    std::vector<double> shares(near.size());
    for (std::size_t step = 0; step < near.size(); ++step) {
        // A small sample can miss the few pairs that pass only because dimensions are left out.
        const double unseen = step + 1 < near.size() ? 1 : 0;
        shares[step] = (near[step] + unseen) / side / side;
    }
    return shares;
}

// Returns the shares of pairs that a filter would pass, or none if there is nothing to choose.
template <class Device>
std::vector<double> sample_passing_shares(Device& device, Sketch sketch, double limit) {
    if (sketch.points.dimensions <= dimension_step || limit == infinity) return {};
    const float reach = sketch.reach(limit);
    return sample_near_shares(device, sketch, 1024, [=] SHOAL_HD(float /*length*/) { return reach; });
}

// Products pass all pairs within a *blur*, which is a share of the vectors' length. If that holds whole
// groups of vectors, it is cheaper to score by squares than to measure all their pairs.
template <class Device>
Scoring choose_scoring(Device& device, Sketch sketch, double limit) {
    if (sketch.scoring != Scoring::products) return sketch.scoring;
    const auto blur = static_cast<float>(4 * std::sqrt(sketch.loss()));
    const float reach = limit < infinity ? sketch.reach(limit) : 0;
    const std::vector<double> shares = sample_near_shares(device, sketch, 512, [=] SHOAL_HD(float length) {
        return blur * length > reach ? blur * length : -1;
    });
    if (shares.empty() || shares.back() * sketch.slots < 256) return Scoring::products;
    // In many dimensions, squares are far slower than products, and may have to score all pairs.
    return shares.size() == 1 || shares.back() > 1.0 / 32 ? Scoring::squares : Scoring::products;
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
