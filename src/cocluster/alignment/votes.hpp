// Finds the polygons of b that clearly are a displaced polygon of a. Each of them votes for its displacement.
//
// Shape alone cannot tell one terraced house from the next, but only the right partners give all neighbours
// the same displacement. So each polygon starts with several candidates, weighted by their likeness. Each
// round then multiplies a candidate's weight by the support that the neighbours' candidates give it. This is
// known as relaxation labelling.
#pragma once

#include "cocluster/alignment/agreement.hpp"
#include "cocluster/alignment/nearest.hpp"

namespace shoal::cocluster {

// A loop body captures this to use the candidates and neighbours of b's rows. The arrays hold every row's
// first entry, then every row's second, and so on. So a warp reads them together, and the memory of entries
// that no row needs is never touched.
struct Candidates {
    static constexpr Index searched = 64;
    static constexpr Index kept = 8;
    static constexpr int rounds = 6;
    // A candidate with less weight is out of the race.
    static constexpr float min_weight = 1e-3F;
    // A vote needs this much of its row's weight, and this much support from the average neighbour.
    static constexpr float winning_weight = 0.8F;
    static constexpr double min_support = 0.25;

    using Supports = std::array<double, kept>;

    std::span<const Feature> b;
    std::uint8_t* counts;
    Point* displacements;
    float* likenesses;  // Each is relative to the row's most alike candidate.
    std::uint8_t* neighbour_counts;
    Index* neighbours;

    SHOAL_HD std::size_t at(Index row, Index entry) const { return entry * b.size() + row; }

    // Keeps the most alike of the polygons that were found near a row.
    SHOAL_HD void choose(Index row, const Feature* a, const Nearest<searched>& found, double radius) const {
        std::array<float, kept + 1> best;
        std::array<Index, kept + 1> partners;
        Index count = 0;
        for (Index rank = 0; rank < found.size(); ++rank) {
            const Feature& partner = a[found[rank]];
            const float value = likeness(partner, b[row]);
            if (value == 0 || length(b[row].centroid - partner.centroid) > radius) continue;
            Index place = count;
            for (; place > 0 && best[place - 1] < value; --place) {
                best[place] = best[place - 1];
                partners[place] = partners[place - 1];
            }
            best[place] = value;
            partners[place] = found[rank];
            if (count < kept) ++count;
        }
        counts[row] = static_cast<std::uint8_t>(count);
        for (Index i = 0; i < count; ++i) {
            displacements[at(row, i)] = b[row].centroid - a[partners[i]].centroid;
            likenesses[at(row, i)] = best[i] / best[0];
        }
    }

    // Each neighbour supports a candidate with the one of its own that agrees best, times that one's weight.
    SHOAL_HD Supports supports(Index row, const float* weights) const {
        Supports total{};
        for (Index n = 0; n < neighbour_counts[row]; ++n) {
            const Index other = neighbours[at(row, n)];
            const double tolerance = squared_tolerance(b[row], b[other]);
            Supports best{};
            for (Index j = 0; j < counts[other]; ++j) {
                const float weight = weights[at(other, j)];
                if (weight < min_weight) continue;
                const Point theirs = displacements[at(other, j)];
                for (Index i = 0; i < counts[row]; ++i)
                    best[i] =
                        std::max(best[i], weight * biweight(displacements[at(row, i)] - theirs, tolerance));
            }
            for (Index i = 0; i < counts[row]; ++i) total[i] += best[i];
        }
        return total;
    }

    // Writes the row's weights, in proportion to `weights` times `factors`, so that they add up to 1.
    SHOAL_HD void normalise(Index row, const float* weights, const Supports& factors, float* out) const {
        double sum = 0;
        for (Index i = 0; i < counts[row]; ++i) sum += weights[at(row, i)] * factors[i];
        for (Index i = 0; i < counts[row]; ++i)
            out[at(row, i)] = sum > 0 ? static_cast<float>(weights[at(row, i)] * factors[i] / sum) : 0;
    }

    // Returns the candidate that the row votes for, or no_index. The rounds produce a winner even among
    // unrelated polygons, so its support is measured with the likenesses, which they have not changed.
    SHOAL_HD Index winner(Index row, const float* weights) const {
        for (Index i = 0; i < counts[row]; ++i) {
            if (weights[at(row, i)] < winning_weight) continue;
            return supports(row, likenesses)[i] > min_support * neighbour_counts[row] ? i : no_index;
        }
        return no_index;
    }
};

struct VoteSearch {
    std::span<const Feature> a;  // Both layers are in the order of a space-filling curve.
    std::span<const Feature> b;
    double max_shift;
    double min_size;                // Only polygons that are larger than this take part.
    const Point* expected_offsets;  // If this is given, each row of b looks for its partner that far back.
};

template <class Device>
struct Votes {
    ArrayOn<Device, Point> displacements;
    ArrayOn<Device, std::uint8_t> has_voted;
    bool is_crowded;  // Some row had more polygons within max_shift than it could look at.
};

// Returns true if some search was crowded.
template <class Device>
bool find_candidates(Device& device, VoteSearch search, Candidates candidates) {
    device.job().enter("finding similar polygons");
    const auto index = index_centroids(
        device, search.a, [=] SHOAL_HD(std::size_t i) { return search.a[i].size > search.min_size; });
    const CentroidTree tree = index.view();
    auto flag = filled(device, 1, Index{0});
    Index* is_crowded = flag.data();
    const auto find = [=] SHOAL_HD(std::size_t i) {
        const Feature& own = search.b[i];
        candidates.counts[i] = 0;
        if (own.size <= search.min_size) return;
        const double radius = search.max_shift + centroid_noise * own.size;
        const Point expected = search.expected_offsets != nullptr ? search.expected_offsets[i] : Point{0, 0};
        const Nearest<Candidates::searched> found(tree, own.centroid - expected, radius);
        if (found.size() == Candidates::searched && atomic::load(*is_crowded) == 0)
            atomic::store(*is_crowded, Index{1});
        candidates.choose(static_cast<Index>(i), search.a.data(), found, radius);
    };
    device.for_each(search.b.size(), find, 256);
    return device.read(is_crowded) != 0;
}

template <class Device>
void find_neighbours(Device& device, Candidates candidates, double max_shift) {
    device.job().enter("finding neighbours");
    const auto index = index_centroids(device, candidates.b,
                                       [=] SHOAL_HD(std::size_t i) { return candidates.counts[i] > 0; });
    const CentroidTree tree = index.view();
    const auto find = [=] SHOAL_HD(std::size_t i) {
        const auto row = static_cast<Index>(i);
        if (candidates.counts[row] == 0) return;
        const Feature& own = candidates.b[row];
        const Nearest<neighbourhood> found(tree, own.centroid, reach(own, max_shift), row);
        candidates.neighbour_counts[row] = static_cast<std::uint8_t>(found.size());
        for (Index n = 0; n < found.size(); ++n) candidates.neighbours[candidates.at(row, n)] = found[n];
    };
    device.for_each(candidates.b.size(), find, 256);
}

template <class Device>
ArrayOn<Device, float> weigh_candidates(Device& device, Candidates candidates) {
    const std::size_t rows = candidates.b.size();
    ArrayOn<Device, float> weights(Candidates::kept * rows);
    ArrayOn<Device, float> earlier(Candidates::kept * rows);
    for (int round = 0; round <= Candidates::rounds; ++round) {
        device.job().enter("weighing candidates", round, Candidates::rounds + 1);
        weights.swap(earlier);
        const float* before = round == 0 ? candidates.likenesses : earlier.data();
        float* after = weights.data();
        const auto weigh = [=] SHOAL_HD(std::size_t i) {
            const auto row = static_cast<Index>(i);
            Candidates::Supports factors;
            for (double& factor : factors) factor = 1;
            if (round > 0 && candidates.counts[row] > 1) factors = candidates.supports(row, before);
            candidates.normalise(row, before, factors, after);
        };
        device.for_each(rows, weigh, 512);
    }
    return weights;
}

template <class Device>
Votes<Device> find_votes(Device& device, const VoteSearch& search) {
    const std::size_t rows = search.b.size();
    ArrayOn<Device, std::uint8_t> counts(rows);
    ArrayOn<Device, Point> displacements(Candidates::kept * rows);
    ArrayOn<Device, float> likenesses(Candidates::kept * rows);
    ArrayOn<Device, std::uint8_t> neighbour_counts(rows);
    ArrayOn<Device, Index> neighbours(neighbourhood * rows);
    const Candidates candidates{search.b,          counts.data(),           displacements.data(),
                                likenesses.data(), neighbour_counts.data(), neighbours.data()};
    const bool is_crowded = find_candidates(device, search, candidates);
    find_neighbours(device, candidates, search.max_shift);
    const auto weights = weigh_candidates(device, candidates);

    device.job().enter("voting");
    Votes<Device> votes{ArrayOn<Device, Point>(rows), ArrayOn<Device, std::uint8_t>(rows), is_crowded};
    const float* weight = weights.data();
    Point* vote = votes.displacements.data();
    std::uint8_t* has_voted = votes.has_voted.data();
    const auto cast = [=] SHOAL_HD(std::size_t i) {
        const auto row = static_cast<Index>(i);
        const Index winner = candidates.winner(row, weight);
        has_voted[row] = winner != no_index ? 1 : 0;
        if (winner != no_index) vote[row] = candidates.displacements[candidates.at(row, winner)];
    };
    device.for_each(rows, cast, 512);
    return votes;
}

}  // namespace shoal::cocluster
