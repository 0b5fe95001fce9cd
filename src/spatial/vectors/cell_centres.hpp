// Chooses the centres of the cells of a VectorIndex from a sample, and finds each vector's nearest centre.
// Nothing here needs to be exact: poor centres only make a search slower.
#pragma once

#include <bit>

#include "spatial/vectors/pair_block.hpp"
#include "spatial/vectors/panel_vectors.hpp"

namespace shoal::spatial {

// Lowers squares[i] to the squared distance from vector i to its nearest centre from `begin` up to `end`, and
// then sets nearest[i] to that centre.
template <class Device>
void find_nearest_centres(Device& device, PanelVectors vectors, Index size, PanelVectors centres, Index begin,
                          Index end, float* squares, Index* nearest) {
    lanes::for_each_group(device, divide_up(size, lanes::count), [=] SHOAL_HD(Index panel) {
        // The vector's own squared length is the same for all centres, and is added at the end.
        lanes::Each<float> least;
        lanes::Each<Index> best;
        lanes::every([&](std::size_t lane) {
            least[lane] = HUGE_VALF;
            best[lane] = begin;
        });
        count_work((end - begin) / 2);
        PanelProducts products;
        for (Index first = begin; first < end; first += products_at_once) {
            vectors.multiply(panel, centres, first, products);
            SHOAL_UNROLL
            for (Index i = 0; i < products_at_once; ++i) {
                const float square = centres.lengths[first + i] * centres.lengths[first + i];
                lanes::every([&](std::size_t lane) {
                    const float value = square - 2 * products[i][lane];
                    // A choice between integers by a mask vectorises, where a conditional would not.
                    const Index is_nearer = value < least[lane] ? no_index : 0;
                    best[lane] ^= (best[lane] ^ (first + i)) & is_nearer;
                    least[lane] = std::min(least[lane], value);
                });
            }
        }
        lanes::each(lanes::first(size - panel * lanes::count), [&](Index lane) {
            const Index i = panel * lanes::count + lane;
            const float square = std::max(0.0F, least[lane] + vectors.lengths[i] * vectors.lengths[i]);
            if (square > squares[i]) return;
            squares[i] = square;
            nearest[i] = best[lane];
        });
    });
}

template <class Device>
struct SortedValues {
    ArrayOn<Device, Index> order;
    ArrayOn<Device, std::uint32_t> keys;

    float quantile(Device& device, double share) const {
        return std::bit_cast<float>(
            device.read(keys.data() + static_cast<std::size_t>(share * static_cast<double>(keys.size()))));
    }
};

// The values are not negative, so their bits sort as they do.
template <class Device>
SortedValues<Device> sort_values(Device& device, const float* values, Index size) {
    ArrayOn<Device, std::uint32_t> keys(size);
    std::uint32_t* key = keys.data();
    device.for_each(size, [=] SHOAL_HD(std::size_t i) { key[i] = std::bit_cast<std::uint32_t>(values[i]); });
    auto order = indices(device, size);
    device.sort_pairs(keys, order);
    return {std::move(order), std::move(keys)};
}

inline constexpr Index sampled_per_centre = 8;

template <class Device>
struct Centres {
    PanelArrays<Device> vectors{};
    Index count = 0;
    PanelArrays<Device> sample{};
    ArrayOn<Device, Index> nearest{};  // This is the nearest centre of each sampled vector.
    // Half of the sample is within the first of a centre, and nine tenths are within the second.
    float cell_radius = 0;
    float wide_radius = 0;
    float data_radius = 0;  // Half of the sample is this near to the middle of all vectors.

    // A vector is *stray* if it is almost as far from the nearest centre as from the middle of the data.
    bool is_stray(float radius) const { return radius > 0.85F * data_radius; }
    bool has_strays() const { return is_stray(wide_radius); }
    // In one wide cloud, the gaps between cells are small beside their radius, and only a small reach gains.
    bool suit(float reach) const {
        return count > 0 && (!is_stray(cell_radius) || reach <= 0.1F * cell_radius);
    }
};

// Each round takes its centres from the sampled vectors that are farthest from the centres so far. A random
// choice would miss some clusters, whose vectors would then spoil the bounds of many other cells. The first
// slots must be a fair sample.
template <class Device>
Centres<Device> choose_centres(Device& device, Sketch sketch) {
    // A cell is about a tile. The tables for this many centres take 192 MB.
    constexpr Index most_centres = 4096;
    const Index count = std::min(sketch.slots / PairBlock::tile, most_centres) / lanes::count * lanes::count;
    if (count == 0) return {};
    device.job().enter("choosing cells");
    const Index size = sampled_per_centre * count;
    PanelArrays<Device> sample(size, sketch.points.dimensions);
    copy_to_panels(device, sketch, {sketch.rows, size}, sample.view());
    PanelArrays<Device> centres(count, sketch.points.dimensions);
    auto squares = filled(device, size, HUGE_VALF);
    ArrayOn<Device, Index> nearest(size);
    SortedValues<Device> sorted{indices(device, size), {}};
    ArrayOn<Device, Index> rows(count);
    Index* row = rows.data();

    constexpr Index most_rounds = 16;
    const auto in_round = static_cast<Index>(divide_up(count / lanes::count, most_rounds) * lanes::count);
    for (Index begin = 0; begin < count; begin += in_round) {
        const Index taken = std::min(in_round, count - begin);
        // The centres are spread evenly over a share of the sample that shrinks from round to round.
        const double left = 1 - static_cast<double>(begin) / count;
        const auto pool = std::max<std::size_t>(taken, static_cast<std::size_t>(size * left * left));
        const Index* order = sorted.order.data();
        device.for_each(taken, [=] SHOAL_HD(std::size_t i) {
            row[begin + i] = sketch.rows[order[size - 1 - i * pool / taken]];
        });
        copy_to_panels(device, sketch, {row + begin, taken}, centres.view(), begin);
        find_nearest_centres(device, sample.view(), size, centres.view(), begin, begin + taken,
                             squares.data(), nearest.data());
        sorted = sort_values(device, squares.data(), size);
    }
    const float data_radius = sort_values(device, sample.lengths.data(), size).quantile(device, 0.5);
    return {std::move(centres),
            count,
            std::move(sample),
            std::move(nearest),
            std::sqrt(sorted.quantile(device, 0.5)),
            std::sqrt(sorted.quantile(device, 0.9)),
            data_radius};
}

// Moves each centre to the mean of the sampled vectors that are nearest to it, a few times (Lloyd's method).
// The planes between centres then tend to run between clusters, and not through them.
template <class Device>
void refine_centres(Device& device, Centres<Device>& centres) {
    constexpr int rounds = 3;
    const Index size = sampled_per_centre * centres.count;
    const PanelVectors vectors = centres.vectors.view();
    const PanelVectors sample = centres.sample.view();
    for (int round = 0; round < rounds; ++round) {
        if (round > 0) {
            auto squares = filled(device, size, HUGE_VALF);
            find_nearest_centres(device, sample, size, vectors, 0, centres.count, squares.data(),
                                 centres.nearest.data());
        }
        auto members = indices(device, size);
        device.sort_pairs(centres.nearest, members, static_cast<int>(std::bit_width(centres.count - 1)));
        const Index* centre_of = centres.nearest.data();
        const Index* member = members.data();
        const auto move = [=] SHOAL_HD(std::size_t i) {
            const auto centre = static_cast<Index>(i);
            const Index begin =
                partition_point(Index{0}, size, [&](Index j) { return centre_of[j] < centre; });
            const Index end = partition_point(begin, size, [&](Index j) { return centre_of[j] == centre; });
            // A few members give the mean well enough, and keep the items even.
            const Index taken = std::min(end - begin, 4 * sampled_per_centre);
            if (taken == 0) return;
            vectors.fill(centre, [&](std::size_t d) {
                double sum = 0;
                for (Index j = begin; j < begin + taken; ++j) sum += sample.of(member[j])[d * lanes::count];
                return sum / taken;
            });
        };
        device.for_each(centres.count, move, lanes::count);
    }
}

// Returns an order of n things in which each is followed by the nearest of those that are left.
inline Vector<Index> nearest_neighbour_path(Cpu& cpu, const Vector<float>& distances, Index n) {
    Vector<Index> path = indices(cpu, n);
    for (auto last = path.begin(); last + 1 < path.end(); ++last) {
        cpu.job().check_stop();
        const float* from_last = &distances[std::size_t{*last} * n];
        std::iter_swap(last + 1, std::ranges::min_element(last + 1, path.end(), {},
                                                          [&](Index i) { return from_last[i]; }));
    }
    return path;
}

// Returns the distances between all pairs of centres.
template <class Device>
ArrayOn<Device, float> measure_spacings(Device& device, PanelVectors vectors, Index count) {
    const Index panels = count / lanes::count;
    ArrayOn<Device, float> distances(std::size_t{count} * count);
    float* distance = distances.data();
    lanes::for_each_group(device, std::size_t{count} * panels, [=] SHOAL_HD(Index group) {
        lanes::Each<float> found = vectors.distances(group % panels, group / panels);
        lanes::every(
            [&](std::size_t lane) { distance[std::size_t{group} * lanes::count + lane] = found[lane]; });
    });
    return distances;
}

// Puts close centres next to each other, so that a tile that spans several cells is still compact.
template <class Device>
void order_centres(Device& device, Centres<Device>& centres) {
    const Index count = centres.count;
    const PanelVectors vectors = centres.vectors.view();
    const Vector<Index> path = nearest_neighbour_path(
        device.host(), device.download(measure_spacings(device, vectors, count)), count);
    const auto order = device.upload(path);
    const Index* old_number = order.data();
    PanelArrays<Device> ordered(count, vectors.dimensions);
    const PanelVectors to = ordered.view();
    const auto copy = [=] SHOAL_HD(std::size_t i) {
        to.fill(static_cast<Index>(i),
                [&](std::size_t d) { return vectors.of(old_number[i])[d * lanes::count]; });
    };
    device.for_each(count, copy, lanes::count);
    centres.vectors = std::move(ordered);
}

}  // namespace shoal::spatial
