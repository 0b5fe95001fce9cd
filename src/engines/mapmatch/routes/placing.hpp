// Places every fix on the route that Viterbi chose for the keys.
#pragma once

#include "engines/mapmatch/fixes/keys.hpp"
#include "engines/mapmatch/routes/pieces.hpp"
#include "engines/mapmatch/search/legs.hpp"

namespace shoal::mapmatch {

// Moves the spot to the given visit if that has a place nearer to p. Only the segments that lie between two
// values of `along` are tried.
SHOAL_HD inline void move_nearer(const NetworkView& network, Position p, Index visit, ArcId arc, double from,
                                 double to, Spot& spot) {
    const Index last = network.segment_at(link_of(arc), std::max(from, to));
    for (Index segment = network.segment_at(link_of(arc), std::min(from, to)); segment <= last; ++segment) {
        const RoadPlace place = network.place_on(segment, network.foot_on(segment, p));
        const double distance = length(place.at - p);
        if (distance < spot.distance) spot = {place.along, distance, visit};
    }
}

// At a U-turn, the ways out and back are equally near to every fix. So the fixes from `begin` up to `end`
// were placed on the way out, and this moves those after the farthest one to the way back.
SHOAL_HD inline void split_at_turn(Index out, ArcId arc, Index begin, Index end, Spot* spots) {
    Index farthest = no_index;
    for (Index fix = begin; fix < end; ++fix) {
        if (spots[fix].visit != out) continue;
        if (farthest == no_index || advance(arc, spots[farthest].along, spots[fix].along) > 0) farthest = fix;
    }
    for (Index fix = end - 1; fix > farthest; --fix) {
        if (spots[fix].visit == out) spots[fix].visit = out + 1;
    }
}

// Places a leg's key, and then the fixes up to the next leg's key, each at the nearest place of the route
// between the two. A fix never returns to a visit that an earlier fix has left.
SHOAL_HD inline void place_fixes_after(const Legs& legs, const Index* starts, const Visit* visits,
                                       const Noise& noise, Index leg, Spot* spots) {
    const NetworkView& network = legs.network;
    const Key& key = legs.key(leg);
    const Index first = starts[leg + 1] - 1;
    spots[key.fix] = {legs.along(leg), infinity, first};
    move_nearer(network, key.at, first, legs.arc(leg), legs.along(leg), legs.along(leg), spots[key.fix]);

    const bool goes_on = leg + 1 < legs.count && !legs.starts_piece(leg + 1);
    const Index next = goes_on ? leg + 1 : leg;
    const Index last = starts[next + 1] - 1;
    const bool turns_in_place = first < last && visits[first + 1].entry == Visit::Entry::by_turning_in_place;
    Index end = leg + 1 < legs.count ? legs.key(leg + 1).fix : noise.traces.fix_count;
    if (!goes_on)
        end = std::min(std::min(end, noise.traces.trace_of(key.fix).end), key.fix + key_block_fixes);

    // Jitter may put a fix a little behind the one key, or ahead of the other.
    const double slack = 2 * model::key_spacing_sigmas * key.sigma;
    Index current = first;
    for (Index fix = key.fix + 1; fix < end; ++fix) {
        Spot spot{0, infinity, no_index};
        for (Index visit = current; visit <= last; ++visit) {
            const ArcId arc = visits[visit].arc;
            const double ahead = is_backward(arc) ? -slack : slack;
            const bool is_at_key = visit == first || (turns_in_place && visit == first + 1);
            const double from = is_at_key ? legs.along(leg) - ahead : network.start(arc).along;
            double to = visit == last ? legs.along(next) + ahead : network.end(arc).along;
            if (turns_in_place && visit == first) to = legs.along(leg) + ahead;
            move_nearer(network, noise.traces.fixes[fix].at, visit, arc, from, to, spot);
        }
        if (spot.distance > noise.radius(fix)) continue;
        spots[fix] = spot;
        current = spot.visit;
    }
    for (Index visit = first; visit < last; ++visit) {
        if (visits[visit + 1].arc == opposite(visits[visit].arc))
            split_at_turn(visit, visits[visit].arc, key.fix, end, spots);
    }
}

}  // namespace shoal::mapmatch
