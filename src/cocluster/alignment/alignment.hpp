// Estimates how far each polygon of b lies from its place in a, on either device:
//   1. Describe each polygon by its centroid, size and second moments (features.hpp).
//   2. Let each polygon of b that clearly has a partner in a vote for its displacement (votes.hpp).
//   3. At each polygon of b, fit the offset to the nearest votes of the others (offset_fit.hpp).
//
// A polygon looks for its partner among a fixed number of the nearest, so the time does not grow with
// max_shift. If the partners lie beyond those, the steps are repeated with only the largest polygons, which
// are farther apart. Their offsets then tell all polygons where to look.
//
// Every sum runs within one thread in a fixed order, so both devices give the same bits.
#pragma once

#include <algorithm>
#include <functional>

#include "cocluster/alignment/offset_fit.hpp"
#include "cocluster/alignment/votes.hpp"

namespace shoal::cocluster {

struct Alignment {
    Vector<Point> offsets;  // Each row of b lies this far from its place in a.
    bool lacks_evidence;    // Most of b's polygons have the offset 0 only because nothing is known.
};

// Returns an upper bound on the device memory that aligning needs.
inline std::size_t alignment_bytes(std::size_t a_rows, std::size_t b_rows) {
    return 200 * a_rows + 600 * b_rows;
}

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
    const std::span<const Feature> features(uploaded.data(), uploaded.size());
    const auto boxes =
        centroid_boxes(device, features, [=] SHOAL_HD(std::size_t i) { return features[i].size > 0; });
    auto rows = spatial::order_of_centres(device, std::span<const Rectangle>(boxes.data(), boxes.size()));
    auto sorted = gather(device, features.data(), {rows.data(), rows.size()});
    return {std::move(rows), std::move(sorted)};
}

template <class Device>
struct OffsetField {
    ArrayOn<Device, Point> offsets;
    std::size_t rows_with_evidence;
    bool is_crowded;
};

template <class Device>
OffsetField<Device> estimate_offsets(Device& device, VoteSearch search) {
    const Votes<Device> votes = find_votes(device, search);

    device.job().enter("fitting offsets");
    const std::size_t rows = search.b.size();
    const std::uint8_t* has_voted = votes.has_voted.data();
    const Point* displacements = votes.displacements.data();
    const auto index =
        index_centroids(device, search.b, [=] SHOAL_HD(std::size_t i) { return has_voted[i] != 0; });
    const CentroidTree tree = index.view();
    ArrayOn<Device, Point> offsets(rows);
    ArrayOn<Device, std::uint8_t> flags(rows);
    Point* offset = offsets.data();
    std::uint8_t* has_evidence = flags.data();
    const auto fit = [=] SHOAL_HD(std::size_t i) {
        const Feature& own = search.b[i];
        OffsetEstimate estimate;
        if (own.size > 0) {
            const Nearest<neighbourhood> voters(tree, own.centroid, reach(own, search.max_shift),
                                                static_cast<Index>(i));
            estimate = OffsetFit(own, voters, search.b.data(), displacements).estimate(search.max_shift);
        }
        offset[i] = estimate.offset;
        has_evidence[i] = estimate.has_evidence ? 1 : 0;
    };
    device.for_each(rows, fit, 128);
    const std::size_t with_evidence = device.reduce(
        rows, std::size_t{0}, [=] SHOAL_HD(std::size_t i) -> std::size_t { return has_evidence[i]; },
        std::plus());
    return {std::move(offsets), with_evidence, votes.is_crowded};
}

// Looks farther in each round, with a quarter of the polygons of the round before. It replaces `field` if
// that leads to more evidence.
template <class Device>
void look_farther(Device& device, VoteSearch search, const Vector<Feature>& b, std::size_t enough,
                  OffsetField<Device>& field) {
    Vector<double> sizes(b.size());
    device.host().for_each(b.size(), [&](std::size_t row) { sizes[row] = b[row].size; });
    for (bool is_crowded = field.is_crowded; is_crowded && field.rows_with_evidence < enough;) {
        const std::size_t kept = sizes.size() / 4;
        if (kept < neighbourhood) return;
        std::ranges::nth_element(sizes, sizes.begin() + static_cast<std::ptrdiff_t>(kept), std::greater());
        VoteSearch among_largest = search;
        among_largest.min_size = sizes[kept];
        sizes.resize(kept);
        const OffsetField<Device> coarse = estimate_offsets(device, among_largest);
        is_crowded = coarse.is_crowded;
        if (coarse.rows_with_evidence <= field.rows_with_evidence) continue;

        VoteSearch guided = search;
        guided.expected_offsets = coarse.offsets.data();
        OffsetField<Device> fine = estimate_offsets(device, guided);
        if (fine.rows_with_evidence > field.rows_with_evidence) field = std::move(fine);
    }
}

template <class Device>
Alignment align(Device& device, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift) {
    const std::size_t with_area = device.host().reduce(
        b.size(), std::size_t{0}, [&](std::size_t row) -> std::size_t { return b[row].size > 0 ? 1 : 0; },
        std::plus());
    const auto sorted_a = sort_features(device, a);
    const auto sorted_b = sort_features(device, b);
    const VoteSearch search{sorted_a.view(), sorted_b.view(), max_shift, 0, nullptr};
    OffsetField<Device> field = estimate_offsets(device, search);
    const std::size_t enough = with_area - with_area / 10;
    if (field.is_crowded && field.rows_with_evidence < enough) look_farther(device, search, b, enough, field);

    ArrayOn<Device, Point> offsets(b.size());
    const Index* row = sorted_b.rows.data();
    const Point* along_curve = field.offsets.data();
    Point* offset = offsets.data();
    device.for_each(b.size(), [=] SHOAL_HD(std::size_t i) { offset[row[i]] = along_curve[i]; });
    return {device.download(std::move(offsets)), 2 * field.rows_with_evidence < with_area};
}

}  // namespace shoal::cocluster
