// Turns Viterbi's choices into routes. A *leg* ends at a key that was not
// skipped, and comes from the one before it unless it starts a piece.
#pragma once

#include "mapmatch/viterbi.hpp"

namespace shoal::mapmatch {

struct Legs {
    NetworkView network;
    const Key* keys;
    const Choice* choices;
    const Index* ends;  // These are the keys at which the legs end.
    Index count;

    SHOAL_HD bool starts_piece(Index leg) const { return choices[ends[leg]].lag == 0; }
    SHOAL_HD const Key& key(Index leg) const { return keys[ends[leg]]; }
    SHOAL_HD Index state(Index leg) const { return choices[ends[leg]].state; }
    SHOAL_HD Arc arc(Index leg) const { return key(leg).candidates->arc(state(leg)); }
    SHOAL_HD double along(Index leg) const { return key(leg).candidates->of(state(leg)).along; }

    // Calls record(visit) for the arcs that a leg enters, from the last to the first. Viterbi keeps no
    // routes, so this searches again. Returns false, before any call, if that runs out of space.
    template <class Record>
    SHOAL_HD bool for_each_visit(Index leg, SearchSpace& space, Record record) const {
        if (starts_piece(leg)) {
            record(Visit{arc(leg), Visit::Entry::starts_piece});
            return true;
        }
        if (arc(leg - 1) == arc(leg) && advance(arc(leg), along(leg - 1), along(leg)) >= 0) return true;

        Arrivals arrivals;  // NOLINT(*-member-init): only those of the key's states are used.
        for (Index other = 0; other < key(leg).candidates->states(); ++other)
            arrivals[other] = {unwanted, no_index, no_state};
        Arrival& arrival = arrivals[state(leg)];
        arrival.penalty = penalty_of(infinity);
        const Step step(keys, ends[leg - 1], ends[leg]);
        RouteSearch search(network, space, step, arrivals, 0);
        search.add_source(state(leg - 1), 0);
        if (!search.run()) return false;
        assert(arrival.source == state(leg - 1));

        Arc entered = arc(leg);
        for (Index label = arrival.label; label != no_index; label = space[label].parent) {
            record(Visit{entered, Visit::Entry::at_junction});
            entered = space[label].arc;
        }
        if (entered != arc(leg - 1)) record(Visit{entered, Visit::Entry::by_turning_in_place});
        return true;
    }
};

template <class Device>
struct Routes {
    ArrayOn<Device, Index> starts;  // Leg i has the visits from starts[i] up to starts[i + 1].
    ArrayOn<Device, Visit> visits;
};

template <class Device>
Routes<Device> find_routes(Device& device, Legs legs, const Tuning& tuning) {
    auto starts = filled(device, std::size_t{legs.count} + 1, Index{0});
    Index* start = starts.data();
    search_for_each(device, tuning, indices(device, legs.count), [=] SHOAL_HD(Index leg, SearchSpace& space) {
        return legs.for_each_visit(leg, space, [&](Visit /*visit*/) { ++start[leg]; });
    });
    const std::uint64_t total = device.reduce(
        legs.count, std::uint64_t{0}, [=] SHOAL_HD(std::size_t leg) { return std::uint64_t{start[leg]}; },
        [] SHOAL_HD(std::uint64_t a, std::uint64_t b) { return a + b; });
    if (total > max_rows) throw Error(sqlstate::program_limit_exceeded, "the routes have too many edges");

    ArrayOn<Device, Visit> visits(device.exclusive_scan(starts));
    Visit* visit = visits.data();
    auto entering = indices_where(device, legs.count,
                                  [=] SHOAL_HD(std::size_t leg) { return start[leg] < start[leg + 1]; });
    search_for_each(device, tuning, std::move(entering), [=] SHOAL_HD(Index leg, SearchSpace& space) {
        Index at = start[leg + 1];
        return legs.for_each_visit(leg, space, [&](Visit entered) { visit[--at] = entered; });
    });
    return {std::move(starts), std::move(visits)};
}

}  // namespace shoal::mapmatch
