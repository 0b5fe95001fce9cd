// Finds the polygons of b that clearly are a displaced polygon of a. Each of them votes for its displacement.
//
// Shape alone cannot tell one terraced house from the next, but only the right partners give all neighbours
// the same displacement. So each polygon starts with several candidates, weighted by their likeness. Each
// round then multiplies a candidate's weight by the support that the neighbours' candidates give it. This is
// known as relaxation labelling.
#pragma once

#include "engines/changes/alignment/nearest.hpp"
#include "engines/changes/alignment/offset_fit.hpp"

namespace shoal::changes {

struct VoteSearch {
    std::span<const Feature> a;  // Both layers are in the order of a space-filling curve.
    std::span<const Feature> b;
    double max_shift;
    double min_size;                 // Only polygons that are larger than this take part.
    const OffsetEstimate* expected;  // If this is given, each row of b looks for its partner that far back.

    SHOAL_HD double radius(std::size_t row) const { return max_shift + centroid_noise * b[row].size; }
    SHOAL_HD Point place_to_look(std::size_t row) const {
        return expected != nullptr ? b[row].centroid - expected[row].offset : b[row].centroid;
    }
};

// A loop body captures this to use the candidates of b's rows. The arrays hold every row's first entry, then
// every row's second, and so on. So a warp reads them together, and the memory of entries that no row needs
// is never touched.
struct Candidates {
    static constexpr Index searched = 32;
    static constexpr Index kept = 8;
    static constexpr int rounds = 6;
    // A candidate with less weight is out of the race.
    static constexpr float min_weight = 1e-3F;
    // A vote needs this much of its row's weight, and this much support from the average neighbour.
    static constexpr float winning_weight = 0.8F;
    static constexpr float min_support = 0.25F;

    using PerCandidate = std::array<float, kept>;

    struct Partner {
        double merit;
        Index row;

        SHOAL_HD bool operator<(const Partner& other) const { return merit > other.merit; }
    };

    std::span<const Feature> b;
    std::uint8_t* counts;
    Point* displacements;
    float* likenesses;

    SHOAL_HD std::size_t at(Index row, Index entry) const { return entry * b.size() + row; }

    // Keeps the most alike of the polygons that were found for a row, and of equally alike ones the nearer.
    // Returns true if there may be other candidates.
    SHOAL_HD bool choose(Index row, const VoteSearch& search, std::span<const Index> found) const {
        spatial::TopK<Partner, kept> best;
        Index alike = 0;
        for (const Index partner : found) {
            const Point place = search.a[partner].centroid;
            const float value = likeness(search.a[partner], b[row]);
            if (value == 0 || length(b[row].centroid - place) > search.radius(row)) continue;
            const double merit = value / (b[row].size + length(search.place_to_look(row) - place) / 4);
            best.offer({merit, partner});
            ++alike;
        }
        counts[row] = 0;
        for (const Partner& partner : best) add(row, search.a[partner.row]);
        return alike > kept || found.size() == searched;
    }

    // Copies of one polygon are a single candidate. As rivals, none of them could win.
    SHOAL_HD void add(Index row, const Feature& partner) const {
        const Point displacement = b[row].centroid - partner.centroid;
        for (Index i = 0; i < counts[row]; ++i) {
            if (length(displacement - displacements[at(row, i)]) < centroid_noise * b[row].size) return;
        }
        displacements[at(row, counts[row])] = displacement;
        likenesses[at(row, counts[row])] = likeness(partner, b[row]);
        ++counts[row];
    }

    // support(i) = sum over the neighbours of max over their candidates j of weight(j) * agreement(i, j).
    //
    // The innermost loops cover all of a row's entries, used or not, so that they are a few vector
    // instructions.
    SHOAL_HD PerCandidate supports(Index row, std::span<const Index> neighbours, const float* weights) const {
        const Feature own = b[row];
        const Point first = displacements[at(row, 0)];
        const double scale = 1 / own.size;
        PerCandidate x{};
        PerCandidate y{};
        for (Index i = 0; i < kept; ++i) {
            const Point displacement = i < counts[row] ? displacements[at(row, i)] : first;
            x[i] = to_float(scale * (displacement.x - first.x));
            y[i] = to_float(scale * (displacement.y - first.y));
        }
        PerCandidate total{};
        for (const Index other : neighbours) {
            const Point apart = own.centroid - b[other].centroid;
            const auto strictness = static_cast<float>(
                own.size * own.size / squared_tolerance(own.size, b[other].size, dot(apart, apart)));
            PerCandidate best{};
            for (Index j = 0; j < counts[other]; ++j) {
                const float weight = weights[at(other, j)];
                const float other_x = to_float(scale * (displacements[at(other, j)].x - first.x));
                const float other_y = to_float(scale * (displacements[at(other, j)].y - first.y));
#ifndef __CUDACC__
#pragma GCC unroll 1  // GCC would otherwise unroll this loop, and then fail to vectorise it.
#endif
                for (Index i = 0; i < kept; ++i) {
                    const float difference = strictness * squared(x[i] - other_x, y[i] - other_y);
                    const float support = weight * biweight(difference, 1);
                    best[i] = support > best[i] ? support : best[i];
                }
            }
            for (Index i = 0; i < kept; ++i) total[i] += best[i];
        }
        return total;
    }

    // Writes the row's weights, in proportion to weight_of(candidate), so that they add up to 1.
    template <class WeightOf>
    SHOAL_HD void normalise(Index row, WeightOf weight_of, float* out) const {
        float sum = 0;
        for (Index i = 0; i < counts[row]; ++i) sum += out[at(row, i)] = weight_of(i);
        for (Index i = 0; i < counts[row] && sum > 0; ++i) out[at(row, i)] /= sum;
    }

    // Each round squares the ratio of two weights that the neighbours share. So where nothing else decides,
    // as in a grid of equal houses, a small lead lets the shortest displacement win.
    SHOAL_HD void start_weights(Index row, float* out) const {
        constexpr float lead = 1.1F;
        Index shortest = 0;
        for (Index i = 1; i < counts[row]; ++i) {
            if (length(displacements[at(row, i)]) < length(displacements[at(row, shortest)])) shortest = i;
        }
        normalise(row, [&](Index i) { return (i == shortest ? lead : 1) * likenesses[at(row, i)]; }, out);
    }

    SHOAL_HD void reweigh(Index row, std::span<const Index> neighbours, const float* before,
                          float* after) const {
        Index rivals = 0;
        for (Index i = 0; i < counts[row]; ++i) rivals += before[at(row, i)] >= min_weight ? 1 : 0;
        // Once a candidate has no rival, its support changes nothing.
        const PerCandidate support = rivals > 1 ? supports(row, neighbours, before) : PerCandidate{};
        const auto weight_of = [&](Index i) {
            const float weight = before[at(row, i)];
            if (weight < min_weight) return 0.0F;
            return rivals > 1 ? weight * support[i] : weight;
        };
        normalise(row, weight_of, after);
    }

    // The rounds produce a winner even among unrelated polygons, so its support is measured with the
    // likenesses, which they have not changed.
    SHOAL_HD Vote vote(Index row, std::span<const Index> neighbours, const float* weights) const {
        for (Index i = 0; i < counts[row]; ++i) {
            if (weights[at(row, i)] >= winning_weight &&
                supports(row, neighbours, likenesses)[i] >
                    min_support * static_cast<float>(neighbours.size()))
                return {displacements[at(row, i)], likenesses[at(row, i)]};
        }
        return {};
    }
};

template <class Device>
struct Votes {
    ArrayOn<Device, Vote> of_row;
    Nearest<Device> neighbours;  // A row that has candidates lists its nearest such rows.
    std::size_t crowded_rows;    // These had more candidates than they could keep.
};

// Returns the number of crowded rows.
template <class Device>
std::size_t find_candidates(Device& device, VoteSearch search, Candidates candidates) {
    const auto takes_part = [=] SHOAL_HD(std::size_t row) {
        return search.b[row].size > search.min_size &&
               (search.expected == nullptr || search.expected[row].has_evidence());
    };
    const auto in_a = index_centroids(device, search.a, search.min_size);
    const auto in_b = index_places(device, search.b.size(), takes_part,
                                   [=] SHOAL_HD(std::size_t row) { return search.place_to_look(row); });
    const Nearest<Device> nearest =
        find_nearest(device, in_b, in_a, search.expected != nullptr ? Candidates::kept : Candidates::searched,
                     [=] SHOAL_HD(Index row) { return search.radius(row); });

    device.job().enter("comparing shapes");
    const NearestView found = nearest.view();
    const auto flags = tabulate<std::uint8_t>(device, search.b.size(), [=] SHOAL_HD(std::size_t row) {
        return candidates.choose(static_cast<Index>(row), search, found[row]);
    });
    const std::uint8_t* is_crowded = flags.data();
    return sum_over(device, flags.size(), [=] SHOAL_HD(std::size_t row) { return is_crowded[row]; });
}

template <class Device>
Nearest<Device> find_neighbours(Device& device, Candidates candidates, double max_shift) {
    const auto tree = index_places(
        device, candidates.b.size(), [=] SHOAL_HD(std::size_t row) { return candidates.counts[row] > 0; },
        [=] SHOAL_HD(std::size_t row) { return candidates.b[row].centroid; });
    return find_nearest(device, tree, tree, neighbourhood,
                        [=] SHOAL_HD(Index row) { return reach(candidates.b[row], max_shift); });
}

template <class Device>
ArrayOn<Device, float> weigh_candidates(Device& device, Candidates candidates, NearestView neighbours) {
    const std::size_t rows = candidates.b.size();
    ArrayOn<Device, float> weights(Candidates::kept * rows);
    ArrayOn<Device, float> earlier(Candidates::kept * rows);
    float* first = weights.data();
    device.for_each(rows,
                    [=] SHOAL_HD(std::size_t i) { candidates.start_weights(static_cast<Index>(i), first); });
    for (int round = 0; round < Candidates::rounds; ++round) {
        device.job().enter("weighing candidates", round, Candidates::rounds);
        weights.swap(earlier);
        const float* before = earlier.data();
        float* after = weights.data();
        const auto reweigh = [=] SHOAL_HD(std::size_t row) {
            candidates.reweigh(static_cast<Index>(row), neighbours[row], before, after);
        };
        device.for_each(rows, reweigh, 512);
    }
    return weights;
}

template <class Device>
Votes<Device> find_votes(Device& device, const VoteSearch& search) {
    const std::size_t rows = search.b.size();
    ArrayOn<Device, std::uint8_t> counts(rows);
    ArrayOn<Device, Point> displacements(Candidates::kept * rows);
    ArrayOn<Device, float> likenesses(Candidates::kept * rows);
    const Candidates candidates{search.b, counts.data(), displacements.data(), likenesses.data()};
    const std::size_t crowded_rows = find_candidates(device, search, candidates);
    Nearest<Device> nearest = find_neighbours(device, candidates, search.max_shift);
    const NearestView neighbours = nearest.view();
    const auto weights = weigh_candidates(device, candidates, neighbours);

    device.job().enter("voting");
    const float* weight = weights.data();
    const auto cast = [=] SHOAL_HD(std::size_t row) {
        return candidates.vote(static_cast<Index>(row), neighbours[row], weight);
    };
    return {tabulate<Vote>(device, rows, cast, 512), std::move(nearest), crowded_rows};
}

}  // namespace shoal::changes
