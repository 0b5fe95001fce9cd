// Places every fix on the route that Viterbi chose for the keys.
#pragma once

#include "engines/mapmatch/fixes/keys.hpp"
#include "engines/mapmatch/routes/pieces.hpp"

namespace shoal::mapmatch {

// Moves the spot to the given arc of the route if that has a place nearer to p. Only the segments that lie
// between two values of `along` are tried.
SHOAL_HD inline void move_nearer(const NetworkView& network, Position p, Index index, ArcId arc, double from,
                                 double to, Spot& spot) {
    const Index last = network.segment_at(link_of(arc), std::max(from, to));
    for (Index segment = network.segment_at(link_of(arc), std::min(from, to)); segment <= last; ++segment) {
        const RoadPlace place = network.place_on(segment, network.foot_on(segment, p));
        const double distance = length(place.at - p);
        if (distance < spot.distance) spot = {place.along, distance, index};
    }
}

// At a U-turn, the ways out and back are equally near to every fix. So the fixes from `begin` up to `end`
// were placed on the way out, and this moves those after the farthest one to the way back.
SHOAL_HD inline void split_at_turn(Index out, ArcId arc, Index begin, Index end, Spot* spots) {
    Index farthest = no_index;
    for (Index fix = begin; fix < end; ++fix) {
        if (spots[fix].index != out) continue;
        if (farthest == no_index || advance(arc, spots[farthest].along, spots[fix].along) > 0) farthest = fix;
    }
    for (Index fix = end - 1; fix > farthest; --fix) {
        if (spots[fix].index == out) spots[fix].index = out + 1;
    }
}

// Returns the length of the route from one spot to a later one.
SHOAL_HD inline double length_between(const NetworkView& network, const RouteArc* route, const Spot& from,
                                      const Spot& to) {
    double total = 0;
    double along = from.along;
    for (Index index = from.index; index < to.index; ++index) {
        if (route[index + 1].entry == ArcEntry::by_turning_in_place) continue;
        total += advance(route[index].arc, along, network.end(route[index].arc).along);
        along = network.start(route[index + 1].arc).along;
    }
    return total + advance(route[to.index].arc, along, to.along);
}

// Places a leg's key, and then the fixes up to the next leg's key, each at the nearest place of the route
// between the two. A fix never returns to an arc that an earlier fix has left.
SHOAL_HD inline void place_fixes_after(const Legs& legs, const Index* starts, const RouteArc* route,
                                       const Noise& noise, Index leg, Spot* spots) {
    const NetworkView& network = legs.network;
    const Key& key = legs.key(leg);
    const Index first = starts[leg + 1] - 1;
    spots[key.fix] = {legs.along(leg), infinity, first};
    move_nearer(network, key.at, first, legs.arc(leg), legs.along(leg), legs.along(leg), spots[key.fix]);

    const bool goes_on = leg + 1 < legs.count && !legs.starts_piece(leg + 1);
    const Index next = goes_on ? leg + 1 : leg;
    const Index last = starts[next + 1] - 1;
    const bool turns_in_place = first < last && route[first + 1].entry == ArcEntry::by_turning_in_place;
    Index end = leg + 1 < legs.count ? legs.key(leg + 1).fix : noise.trips.fix_count;
    if (!goes_on) end = std::min(std::min(end, noise.trips.trip_of(key.fix).end), key.fix + key_block_fixes);

    // Jitter may put a fix a little behind the one key, or ahead of the other.
    const double slack = 2 * model::key_spacing_sigmas * key.sigma;
    // A key that is skipped or off the map may lie on the route, but where the trip cannot have been at its
    // time.
    const bool skips = legs.ends[next] > legs.ends[leg] + 1;
    const Key& goal = legs.key(next);
    const auto is_in_time = [&](Index from, const Spot& start, Index to, const Spot& stop) {
        const double seconds = noise.trips.fixes[to].seconds - noise.trips.fixes[from].last_seconds();
        return length_between(network, route, start, stop) <= longest_way(goal, seconds, goal.sigma);
    };
    Index placed = key.fix;
    for (Index fix = key.fix + 1; fix < end; ++fix) {
        Spot spot{0, infinity, no_index};
        for (Index index = spots[placed].index; index <= last; ++index) {
            const ArcId arc = route[index].arc;
            const double ahead = is_backward(arc) ? -slack : slack;
            const bool is_at_key = index == first || (turns_in_place && index == first + 1);
            const double from = is_at_key ? legs.along(leg) - ahead : network.start(arc).along;
            double to = index == last ? legs.along(next) + ahead : network.end(arc).along;
            if (turns_in_place && index == first) to = legs.along(leg) + ahead;
            move_nearer(network, noise.trips.fixes[fix].at, index, arc, from, to, spot);
        }
        if (spot.distance > noise.radius(fix)) continue;
        if ((skips || !goes_on) && !is_in_time(placed, spots[placed], fix, spot)) continue;
        if (skips && !is_in_time(fix, spot, goal.fix, {legs.along(next), 0, last})) continue;
        spots[fix] = spot;
        placed = fix;
    }
    for (Index index = first; index < last; ++index) {
        if (route[index + 1].arc == opposite(route[index].arc))
            split_at_turn(index, route[index].arc, key.fix, end, spots);
    }
}

}  // namespace shoal::mapmatch
