// Estimates how far each polygon of b lies from its place in a, on either device:
//   1. Describe each polygon by its centroid, size and second moments (features.hpp).
//   2. Let each polygon of b that clearly has a partner in a vote for its displacement (votes.hpp).
//   3. At each polygon of b, fit the offset to the nearest votes of the others (offset_fit.hpp).
//   4. Where that gives no evidence, find the offset at which the neighbours overlap a best
//      (correlation.hpp).
//
// Every sum runs within one thread in a fixed order, so both devices give the same bits.
//
// A polygon looks for its partner among a fixed number of the nearest, so the time does not grow with
// max_shift. If the partners may lie beyond those, the steps are repeated with only the largest polygons,
// which are farther apart. Their offsets then tell all polygons where to look, and each keeps its best
// estimate.
#pragma once

#include <algorithm>

#include "engines/changes/alignment/correlation.hpp"
#include "engines/changes/steps.hpp"

namespace shoal::changes {

// Neighbours read each other's features and votes many times, which is faster if they are close in memory.
template <class Device>
struct FeaturesAlongCurve {
    ArrayOn<Device, Index> rows;
    ArrayOn<Device, Feature> features;

    std::span<const Feature> view() const { return {features.data(), features.size()}; }
};

template <class Device>
FeaturesAlongCurve<Device> sort_features(Device& device, const Vector<Feature>& host_features) {
    device.job().enter("sorting centroids");
    const auto uploaded = device.upload(host_features);
    auto rows = std::move(index_centroids(device, {uploaded.data(), uploaded.size()}).order.rows);
    auto sorted = gather(device, uploaded.data(), {rows.data(), rows.size()});
    return {std::move(rows), std::move(sorted)};
}

template <class Device>
struct OffsetField {
    ArrayOn<Device, OffsetEstimate> estimates;
    std::size_t crowded_rows;  // See Votes.

    std::size_t rows_with_confidence(Device& device, float least) const {
        const OffsetEstimate* estimate = estimates.data();
        return sum_over(device, estimates.size(),
                        [=] SHOAL_HD(std::size_t row) { return estimate[row].confidence >= least; });
    }
};

// The rows before and after one along the curve are near it, and need no search.
SHOAL_HD inline bool has_no_votes_around(std::size_t row, std::span<const Vote> votes) {
    const std::size_t begin = row > neighbourhood / 2 ? row - neighbourhood / 2 : 0;
    const std::size_t end = std::min(row + neighbourhood / 2, votes.size());
    for (std::size_t i = begin; i < end; ++i) {
        if (votes[i].likeness > 0) return false;
    }
    return true;
}

template <class Device>
OffsetField<Device> estimate_offsets(Device& device, VoteSearch search) {
    const Votes<Device> votes = find_votes(device, search);
    const Vote* vote = votes.of_row.data();
    const NearestView neighbours = votes.neighbours.view();
    const std::size_t rows = search.b.size();

    // Most rows have enough votes among the neighbours that they already know. Only the others search again.
    const auto needs_search = [=] SHOAL_HD(std::size_t row) {
        Index voters = 0;
        for (const Index other : neighbours[row]) voters += vote[other].likeness > 0 ? 1 : 0;
        return search.b[row].size > 0 && 3 * voters < 2 * neighbourhood;
    };
    const auto centroid = [=] SHOAL_HD(std::size_t row) { return search.b[row].centroid; };
    const auto has_voted = [=] SHOAL_HD(std::size_t row) { return vote[row].likeness > 0; };
    const auto radius = [=] SHOAL_HD(Index row) { return reach(search.b[row], search.max_shift); };
    const Nearest<Device> nearest =
        find_nearest(device, index_places(device, rows, needs_search, centroid),
                     index_places(device, rows, has_voted, centroid), neighbourhood, radius);
    const NearestView voters = nearest.view();

    device.job().enter("fitting offsets");
    const auto fit = [=] SHOAL_HD(std::size_t row) {
        const std::span<const Index> near = voters[row].empty() ? neighbours[row] : voters[row];
        OffsetEstimate estimate =
            OffsetFit(static_cast<Index>(row), near, search.b.data(), vote).estimate(search.max_shift);
        estimate.is_remote = has_no_votes_around(row, {vote, rows});
        return estimate;
    };
    return {tabulate<OffsetEstimate>(device, rows, fit, 256), votes.crowded_rows};
}

template <class Device>
void keep_better(Device& device, OffsetField<Device>& field, const OffsetField<Device>& other) {
    OffsetEstimate* kept = field.estimates.data();
    const OffsetEstimate* offered = other.estimates.data();
    device.for_each(field.estimates.size(), [=] SHOAL_HD(std::size_t row) {
        if (offered[row].confidence > kept[row].confidence) kept[row] = offered[row];
    });
}

// Returns the size that `rank` polygons come before, if the largest is first.
template <class Device>
double size_at_rank(Device& device, std::span<const Feature> features, std::size_t rank) {
    auto keys = tabulate<std::uint64_t>(
        device, features.size(), [=] SHOAL_HD(std::size_t row) { return ~sort_key(features[row].size); });
    auto rows = indices(device, keys.size());
    device.sort_pairs(keys, rows);
    return from_sort_key(~device.read(keys.data() + rank));
}

// Looks farther in each round, with a quarter of the polygons of the round before. It ends when hardly any
// row is in doubt, or hardly any had too many candidates.
template <class Device>
void look_farther(Device& device, VoteSearch search, std::size_t with_area, OffsetField<Device>& field) {
    constexpr float beyond_doubt = 2 * OffsetEstimate::min_confidence;
    constexpr std::size_t hardly_any = 200;
    std::size_t crowded_rows = field.crowded_rows;
    for (std::size_t taking_part = with_area; taking_part >= 4 * neighbourhood;) {
        const std::size_t in_doubt = with_area - field.rows_with_confidence(device, beyond_doubt);
        if (crowded_rows * hardly_any <= taking_part || in_doubt * hardly_any <= with_area) return;
        taking_part /= 4;
        VoteSearch among_largest = search;
        among_largest.min_size = size_at_rank(device, search.b, taking_part);
        const OffsetField<Device> coarse = estimate_offsets(device, among_largest);
        crowded_rows = coarse.crowded_rows;
        VoteSearch guided = search;
        guided.expected = coarse.estimates.data();
        keep_better(device, field, estimate_offsets(device, guided));
    }
}

inline std::size_t rows_with_area(Cpu& cpu, const Vector<Feature>& features) {
    return sum_over(cpu, features.size(), [&](std::size_t row) { return features[row].size > 0; });
}

template <class Device>
Alignment align_on(Device& device, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift) {
    const std::size_t with_area = rows_with_area(device.host(), b);
    const auto sorted_a = sort_features(device, a);
    const auto sorted_b = sort_features(device, b);
    const VoteSearch search{sorted_a.view(), sorted_b.view(), max_shift, 0, nullptr};
    OffsetField<Device> field = estimate_offsets(device, search);
    look_farther(device, search, with_area, field);
    const std::size_t a_with_area = rows_with_area(device.host(), a);
    const auto typical_size = [&] {
        return std::min(size_at_rank(device, search.a, a_with_area / 2),
                        size_at_rank(device, search.b, with_area / 2));
    };
    if (a_with_area > 0) correlate(device, search, typical_size, field.estimates.data());

    ArrayOn<Device, Point> offsets(b.size());
    const Index* row = sorted_b.rows.data();
    const OffsetEstimate* along_curve = field.estimates.data();
    Point* offset = offsets.data();
    // Copies of a polygon, such as stacked flats, take the offset of the first, so that they stay copies.
    const auto originals = indices_where(device, b.size(), [=] SHOAL_HD(std::size_t i) {
        return i == 0 || search.b[i].centroid != search.b[i - 1].centroid ||
               search.b[i].size != search.b[i - 1].size;
    });
    const std::span<const Index> original(originals.data(), originals.size());
    device.for_each(original.size(), [=] SHOAL_HD(std::size_t i) {
        const std::size_t end = i + 1 < original.size() ? original[i + 1] : search.b.size();
        for (std::size_t copy = original[i]; copy < end; ++copy)
            offset[row[copy]] = along_curve[original[i]].offset;
    });
    return {device.download(std::move(offsets)),
            2 * field.rows_with_confidence(device, OffsetEstimate::min_confidence) < with_area};
}

}  // namespace shoal::changes
