// Turns Viterbi's choices into routes. A *leg* ends at a key that was not
// skipped, and comes from the one before it unless it starts a piece.
#pragma once

#include "engines/mapmatch/search/viterbi.hpp"

namespace shoal::mapmatch {

enum class ArcEntry : std::uint8_t { starts_piece, at_junction, by_turning_in_place };

// A route is a list of these.
struct RouteArc {
    ArcId arc;
    ArcEntry entry;
};

struct Legs {
    NetworkView network;
    const Key* keys;
    const Choice* choices;
    const Index* ends;  // These are the keys at which the legs end.
    Index count;
    bool keeps_shorter_ways;

    SHOAL_HD bool starts_piece(Index leg) const { return choices[ends[leg]].lag == 0; }
    SHOAL_HD const Key& key(Index leg) const { return keys[ends[leg]]; }
    SHOAL_HD Index state(Index leg) const { return choices[ends[leg]].state; }
    SHOAL_HD ArcId arc(Index leg) const { return key(leg).candidates->arc(state(leg)); }
    SHOAL_HD double along(Index leg) const { return key(leg).candidates->of(state(leg)).along; }

    // Returns a number of arcs that few legs of this length exceed.
    SHOAL_HD Index usual_arcs(Index leg) const {
        if (starts_piece(leg)) return 1;
        const double short_link = 3 * std::max<double>(key(leg).sigma, model::map_error * key(leg).metre);
        const double most = std::min(1000.0, static_cast<double>(max_rows) / count - 1);
        return 1 + static_cast<Index>(std::min(length(key(leg).at - key(leg - 1).at) / short_link, most));
    }

    // Calls record(arc) for the arcs that a leg enters, from the last to the first. Viterbi keeps no
    // routes, so this searches again. Returns false, before any call, if that runs out of space.
    template <class Record>
    SHOAL_HD bool for_each_arc(Index leg, SearchSpace& space, Record record) const {
        if (starts_piece(leg)) {
            record(RouteArc{arc(leg), ArcEntry::starts_piece});
            return true;
        }
        if (arc(leg - 1) == arc(leg) && advance(arc(leg), along(leg - 1), along(leg)) >= 0) return true;

        Arrivals arrivals;  // NOLINT(*-member-init): only those of the key's states are used.
        for (Index other = 0; other < key(leg).candidates->states(); ++other)
            arrivals[other] = {unwanted, no_index, no_state};
        Arrival& arrival = arrivals[state(leg)];
        arrival.penalty = penalty_of(infinity);
        const Step step(keys, ends[leg - 1], ends[leg]);
        // Alone, this source may reach an arc by a way that is likelier than Viterbi's, but too long to go
        // on.
        for (int attempt = 0; attempt < 2 && arrival.source == no_state; ++attempt) {
            RouteSearch search(network, space, step, arrivals, 0, keeps_shorter_ways || attempt > 0);
            search.add_source(state(leg - 1), 0);
            if (!search.run()) return false;
        }
        assert(arrival.source == state(leg - 1));

        ArcId entered = arc(leg);
        for (Index label = arrival.label; label != no_index; label = space[label].parent) {
            record(RouteArc{entered, ArcEntry::at_junction});
            entered = space[label].arc;
        }
        if (entered != arc(leg - 1)) record(RouteArc{entered, ArcEntry::by_turning_in_place});
        return true;
    }
};

template <class Device>
struct Routes {
    ArrayOn<Device, Index> starts;  // Leg i has the arcs from starts[i] up to starts[i + 1].
    ArrayOn<Device, RouteArc> arcs;
};

// Replaces the counts by their running sums, and returns the total.
template <class Device>
Index scan_arc_counts(Device& device, ArrayOn<Device, Index>& counts) {
    const Index* count = counts.data();
    if (sum_over(device, counts.size(), [=] SHOAL_HD(std::size_t leg) { return count[leg]; }) > max_rows)
        throw Error(sqlstate::program_limit_exceeded, "the routes have too many edges",
                    "Match fewer fixes in one trace.");
    return device.exclusive_scan(counts);
}

// Searches for the route of a leg, counts its arcs, and writes as many as fit into the leg's room. They are
// written from the end of the room.
struct RouteWriter {
    Legs legs;
    const Index* room_starts;
    RouteArc* arcs;
    Index* counts;

    SHOAL_HD Index room(std::size_t leg) const { return room_starts[leg + 1] - room_starts[leg]; }

    SHOAL_HD bool operator()(Index leg, SearchSpace& space) const {
        Index count = 0;
        const bool is_done = legs.for_each_arc(leg, space, [&](RouteArc entered) {
            if (++count <= room(leg)) arcs[room_starts[leg + 1] - count] = entered;
        });
        counts[leg] = count;
        return is_done;
    }
};

// A route's length is not known before it is found. So each leg first gets room by its straight length, and
// only those that need more are searched twice.
template <class Device>
Routes<Device> find_routes(Device& device, Legs legs, const SearchTuning& tuning) {
    auto room_starts = filled(device, std::size_t{legs.count} + 1, Index{0});
    auto counts = filled(device, std::size_t{legs.count} + 1, Index{0});
    Index* room = room_starts.data();
    device.for_each(legs.count,
                    [=] SHOAL_HD(std::size_t leg) { room[leg] = legs.usual_arcs(static_cast<Index>(leg)); });
    ArrayOn<Device, RouteArc> drafts(scan_arc_counts(device, room_starts));
    const RouteWriter draft{legs, room, drafts.data(), counts.data()};
    search_for_each(device, tuning, indices(device, legs.count), draft);

    auto starts =
        tabulate<Index>(device, counts.size(), [=] SHOAL_HD(std::size_t leg) { return draft.counts[leg]; });
    const Index* start = starts.data();
    ArrayOn<Device, RouteArc> arcs(scan_arc_counts(device, starts));
    const RouteWriter exact{legs, start, arcs.data(), counts.data()};
    device.for_each(legs.count, [=] SHOAL_HD(std::size_t leg) {
        for (Index back = std::min(draft.room(leg), exact.room(leg)); back > 0; --back)
            exact.arcs[start[leg + 1] - back] = draft.arcs[room[leg + 1] - back];
    });
    auto too_long = indices_where(
        device, legs.count, [=] SHOAL_HD(std::size_t leg) { return exact.room(leg) > draft.room(leg); });
    search_for_each(device, tuning, std::move(too_long), exact);
    return {std::move(starts), std::move(arcs)};
}

}  // namespace shoal::mapmatch
