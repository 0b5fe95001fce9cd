// Sorts vectors into *islands*, no two of which have vectors within a limit of each other. A search within
// that limit then stays on its island. Unlike cells, islands need no table of all pairs, so there can be any
// number of them, and the filter does nearly all the work of finding them.
//
// Some vectors are drawn as *leaders*, and each of the others follows a leader that is close to it. Take x
// and y within r of each other, which follow a and b. Their distances from the plane halfway between a and b
// add up to at most r. So one of them, say x, has
//     |x - b|^2 - |x - a|^2 <= r |a - b|,   and then   |x - b| <= |x - a| + r.
// Under the L1 norm, only the second holds. A search of the leaders finds every such x and b. If a and b are
// close, they share an island. Otherwise x is set *adrift*, because a few such vectors would join most
// islands. Vectors that are adrift or follow no leader are on no island, and are compared with all.
#pragma once

#include "core/union_find.hpp"
#include "spatial/vectors/vector_sweep.hpp"

namespace shoal::spatial {

// The arrays are indexed by slot. In both searches, query i is slot queries[i] and column j is leaders[j].
struct Followers {
    static constexpr bool bound_shrinks = false;

    Sketch sketch;
    Index* leader_of;
    double* distances;  // This is the reduced distance to the leader, or infinity for a vector adrift.
    UnionFind islands;
    double close;  // Vectors follow a leader, and leaders are close, within this reduced distance.
    const Index* queries = nullptr;
    const Index* leaders = nullptr;

    SHOAL_HD bool is_on_island(std::size_t slot) const {
        return leader_of[slot] != no_index && distances[slot] < infinity;
    }
};

struct FollowingSearch : Followers {
    SHOAL_HD double bound(Index query) const {
        return leader_of[queries[query]] == no_index ? close : search_is_over;
    }
    SHOAL_HD static bool wants(Index /*query*/, Index /*column*/) { return true; }
    SHOAL_HD void take(Index query, Index column, double distance) const {
        if (distance > close) return;
        leader_of[queries[query]] = leaders[column];
        distances[queries[query]] = distance;
    }
};

struct BridgingSearch : Followers {
    double limit;

    SHOAL_HD bool is_l1() const { return filter_norm(sketch.metric) == Norm::l1; }
    // The margins cover the rounding and the underflow of the exact distances.
    SHOAL_HD double radius() const { return std::sqrt(limit) + (is_angular(sketch.metric) ? 1e-6 : 1e-150); }

    SHOAL_HD double bound(Index query) const {
        const double own = distances[queries[query]];
        if (own == infinity) return search_is_over;
        const double root = std::sqrt(own) + radius();
        return (is_l1() ? own + limit : root * root) * (1 + 1e-6);
    }
    SHOAL_HD bool wants(Index query, Index column) const {
        return islands.find(leader_of[queries[query]]) != islands.find(leaders[column]);
    }
    SHOAL_HD void take(Index query, Index column, double to_other) const {
        const Index slot = queries[query];
        const Index own = leader_of[slot];
        const Index other = leaders[column];
        if (to_other > bound(query)) return;
        const double excess =
            to_other * (1 - 1e-6) - distances[slot] - (is_angular(sketch.metric) ? 1e-6 : 0);
        const double spacing = sketch.distance(own, sketch, other);
        if (!is_l1() && excess > radius() * std::sqrt(spacing)) return;
        if (spacing <= close) {
            islands.unite(own, other);
        } else {
            distances[slot] = infinity;
        }
    }
};

template <class Device, class Search>
void search_leaders(Device& device, Search search, const ArrayOn<Device, Index>& queries,
                    const ArrayOn<Device, Index>& leaders) {
    auto asking = select_slots(device, {search.sketch, {}}, {queries.data(), queries.size()});
    auto searched = select_slots(device, {search.sketch, {}}, {leaders.data(), leaders.size()});
    search.queries = queries.data();
    search.leaders = leaders.data();
    device.job().enter("finding separate groups");
    sweep_vectors(device, asking, searched, 0, asking.size(), search);
}

// Joins the close leaders whose followers may be within the limit. Returns true if the vectors look like
// separate groups: many leaders stay apart, and few vectors are set adrift.
template <class Device>
bool bridge_islands(Device& device, Followers all, double limit) {
    const Index n = all.sketch.slots;
    const auto followers =
        indices_where(device, n, [=] SHOAL_HD(std::size_t i) { return all.leader_of[i] != no_index; });
    const auto leaders =
        indices_where(device, n, [=] SHOAL_HD(std::size_t i) { return all.leader_of[i] == i; });
    search_leaders(device, BridgingSearch{all, limit}, followers, leaders);
    const Index* leader = leaders.data();
    const auto roots = indices_where(device, leaders.size(), [=] SHOAL_HD(std::size_t i) {
        return all.islands.find(leader[i]) == leader[i];
    });
    const auto settled =
        indices_where(device, n, [=] SHOAL_HD(std::size_t i) { return all.is_on_island(i); });
    return roots.size() >= leaders.size() / 4 && settled.size() >= followers.size() - followers.size() / 16;
}

// Returns the reduced distance within which a vector follows a leader. It is 0.6 of the usual distance
// between two vectors, which in many dimensions hardly any two from different groups come near. The L1 norm
// has a weaker test for bridges, and takes less.
template <class Device>
double following_limit(Device& device, Sketch sketch) {
    constexpr Index pairs = 255;
    ArrayOn<Device, double> distances(pairs);
    double* distance = distances.data();
    device.for_each(pairs, [=] SHOAL_HD(std::size_t i) {
        distance[i] = sketch.distance(i, sketch, pairs + i * i % 1009);
    });
    Vector<double> sample = device.download(std::move(distances));
    std::ranges::nth_element(sample, sample.begin() + pairs / 2);
    return sample[pairs / 2] * (filter_norm(sketch.metric) == Norm::l1 ? 0.5 : 0.36);
}

// Draws leaders in rounds, each from the vectors that follow none yet. Returns false, as early as it can, if
// the vectors are no separate groups.
template <class Device>
bool follow_leaders(Device& device, Followers all, double limit) {
    const FollowingSearch search{all};
    auto left = indices(device, all.sketch.slots);
    for (std::size_t round = 0; left.size() > all.sketch.slots / 1024; ++round) {
        // Few enough are drawn at a time that most are the first of their group. Any run of slots is a fair
        // sample.
        const std::size_t size = left.size();
        const std::size_t count = std::min(
            size, round == 0 ? PairBlock::tile
                             : std::max(size / 512, std::clamp<std::size_t>(size / 32, 1, PairBlock::tile)));
        ArrayOn<Device, Index> leaders(count);
        Index* leader = leaders.data();
        const Index* stray = left.data();
        device.for_each(count, [=] SHOAL_HD(std::size_t i) {
            leader[i] = stray[i];
            all.leader_of[leader[i]] = leader[i];
            all.distances[leader[i]] = 0;
        });
        search_leaders(device, search, left, leaders);
        left = indices_where(device, all.sketch.slots,
                             [=] SHOAL_HD(std::size_t i) { return all.leader_of[i] == no_index; });
        // A leader costs about as much as a few vectors on no island.
        const std::size_t followers = (size - left.size()) / count;
        if (round == 0 && (followers < 16 || !bridge_islands(device, all, limit))) return false;
        if (followers < 4) break;
    }
    return true;
}

// Sorts the slots by island, and returns the islands as cells without centres. It returns none, and leaves
// the slots alone, if a search would still have to score many pairs. `rows` is the array of sketch.rows.
template <class Device>
Cells<Device> sort_into_islands(Device& device, Sketch sketch, Index* rows, double limit) {
    const Index n = sketch.slots;
    auto leader_of = filled(device, n, no_index);
    ArrayOn<Device, double> distances(n);
    auto parents = indices(device, n);
    const Followers all{
        sketch, leader_of.data(), distances.data(), {parents.data()}, following_limit(device, sketch)};
    if (!follow_leaders(device, all, limit)) return {};
    bridge_islands(device, all, limit);

    auto islands = number_sets(
        device, n, [=] SHOAL_HD(Index i) { return all.leader_of[i] == i ? all.islands.find(i) : no_index; });
    const Index* number = islands.set_of.data();
    const Index count = islands.sets;
    Cells<Device> cells{.cell_of = ArrayOn<Device, Index>(n)};
    Index* cell_of = cells.cell_of.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        cell_of[i] = all.is_on_island(i) ? number[all.leader_of[i]] : count;
    });
    auto sorted = gather(device, rows, {indices(device, n).data(), n});
    device.sort_pairs(cells.cell_of, sorted, static_cast<int>(std::bit_width(count)));
    cells.view = {.cell_of = cells.cell_of.data(), .islands = count};
    if (share_of_tiles_within(device, {sketch, cells.view}, 0) > 0.25) return {};
    const Index* row = sorted.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t slot) { rows[slot] = row[slot]; });
    return cells;
}

}  // namespace shoal::spatial
