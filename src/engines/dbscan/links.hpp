// DBSCAN from a stream of neighbouring pairs, for methods in which finding a pair is the costly part.
//
// A pair adds to the weight sums of its two items and, if both are core by then, joins them. Otherwise it is
// deferred until the stream ends. Each deferred pair has added to a sum that was still too small. So without
// weights there are fewer than min_points of them for each row, and one pass is enough. Only if they outgrow
// their buffer is the stream run a second time.
#pragma once

#include "engines/dbscan/labels.hpp"

namespace shoal::dbscan {

// Item i is row rows[i].
struct PairLinks {
    struct Pair {
        Index a;
        Index b;
    };

    const Index* rows;
    spatial::Weights weights;
    // Only core items are ever joined.
    UnionFind sets;
    std::uint64_t* sums;
    // This is kept apart from the sum, because many threads that add at once could make the sum overflow.
    Index* is_core;
    // Each item's earliest core neighbour is packed as (row << 32) | item, so that an atomic minimum finds
    // it.
    std::uint64_t* earliest_core;
    std::span<Pair> deferred;
    // This exceeds deferred.size() if the buffer has overflowed.
    std::uint64_t* deferred_count;
    bool cores_are_known = false;

    // Returns true if two items are joined already, so that their distance no longer matters. The caller sets
    // `member` to the first item. This moves it towards the root of its set, which shortens later calls.
    SHOAL_HD bool are_joined(Index& member, Index other) const {
        if (atomic::load(sets.parents[other]) == member) return true;
        member = sets.find(member);
        return sets.find(other) == member;
    }

    // Takes two neighbours, in either order but only once.
    SHOAL_HD void add(Index a, Index b) const {
        assert(a != b);
        if (cores_are_known) return resolve(a, b);
        const bool a_is_core = add_weight(a, b);
        if (add_weight(b, a) && a_is_core) {
            sets.unite(a, b);
        } else if (atomic::load(*deferred_count) <= deferred.size()) {
            const std::uint64_t at = atomic::add(*deferred_count, std::uint64_t{1});
            if (at < deferred.size()) deferred[at] = {a, b};
        }
    }

    // Adds the neighbour's weight to the item's sum. Returns true if the item is now core.
    SHOAL_HD bool add_weight(Index item, Index neighbour) const {
        if (atomic::load(is_core[item]) != 0) return true;
        const std::uint64_t weight = weights[rows[neighbour]];
        if (atomic::add(sums[item], weight) + weight < weights.cap) return false;
        atomic::store(is_core[item], Index{1});
        return true;
    }

    // Handles a pair once all core items are known.
    SHOAL_HD void resolve(Index a, Index b) const {
        if (is_core[a] != 0 && is_core[b] != 0) {
            sets.unite(a, b);
        } else if (is_core[a] != 0) {
            atomic::min(earliest_core[b], std::uint64_t{rows[a]} << 32 | a);
        } else if (is_core[b] != 0) {
            atomic::min(earliest_core[a], std::uint64_t{rows[b]} << 32 | b);
        }
    }
};

// stream(links) must call links.add() for every pair of neighbours that are not yet joined.
template <class Device>
Vector<Label> cluster_pairs(Device& device, std::span<const Index> rows, spatial::Weights weights,
                            Index min_points, FunctionRef<void(const PairLinks&)> stream) {
    constexpr std::size_t most_deferred_per_row = 24;
    const std::size_t n = rows.size();
    const std::size_t deferred_per_row = weights.values == nullptr
                                             ? std::min<std::size_t>(min_points, most_deferred_per_row)
                                             : most_deferred_per_row;
    auto parents = indices(device, n);
    ArrayOn<Device, std::uint64_t> sums(n);
    ArrayOn<Device, Index> is_core(n);
    auto earliest_core = filled(device, n, ~std::uint64_t{0});
    ArrayOn<Device, PairLinks::Pair> deferred(n * deferred_per_row);
    auto deferred_count = filled(device, 1, std::uint64_t{0});
    PairLinks links{.rows = rows.data(),
                    .weights = weights,
                    .sets = {parents.data()},
                    .sums = sums.data(),
                    .is_core = is_core.data(),
                    .earliest_core = earliest_core.data(),
                    .deferred = {deferred.data(), deferred.size()},
                    .deferred_count = deferred_count.data()};
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        links.sums[i] = links.weights[rows[i]];
        links.is_core[i] = links.sums[i] >= links.weights.cap ? 1 : 0;
    });

    stream(links);
    links.cores_are_known = true;
    if (const std::uint64_t count = device.read(links.deferred_count); count <= deferred.size()) {
        device.job().enter("attaching border rows");
        device.for_each(
            count, [=] SHOAL_HD(std::size_t i) { links.resolve(links.deferred[i].a, links.deferred[i].b); });
    } else {
        stream(links);
    }

    ArrayOn<Device, Index> anchors(n);
    Index* anchor = anchors.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        anchor[i] = static_cast<Index>(links.is_core[i] != 0 ? i : links.earliest_core[i]);
    });
    return number_clusters(device, rows.data(), {anchor, n}, links.sets);
}

}  // namespace shoal::dbscan
