// Chooses the key fixes on which Viterbi runs, and finds their candidates and their speed limits.
#pragma once

#include "engines/mapmatch/fixes/noise.hpp"

namespace shoal::mapmatch {

// Keys are chosen in blocks of this many fixes of a trip. Each block starts with a key, so the blocks are
// independent.
inline constexpr Index key_block_fixes = 256;

// A trip has turned back between two keys. Returns the fix at which it did, or `from` if that is about as
// far.
SHOAL_HD inline Index apex_between(const Noise& noise, Index from, Index to) {
    const auto distance = [&](Index i) { return length(noise.trips.fixes[i].at - noise.trips.fixes[to].at); };
    Index apex = from;
    for (Index i = from + 1; i < to; ++i) {
        if (distance(i) > distance(apex)) apex = i;
    }
    return distance(apex) > distance(from) + noise.sigma(from) ? apex : from;
}

// Returns the fixes at which a trip has clearly moved on from the last such fix, those at which it stops or
// turns back, and its last fix.
template <class Device>
ArrayOn<Device, Index> spaced_fixes(Device& device, Noise noise) {
    const TripsView trips = noise.trips;
    const auto blocks = block_starts(device, trips, key_block_fixes);
    const Index* block = blocks.data();
    ArrayOn<Device, std::uint8_t> flags(trips.fix_count);
    std::uint8_t* is_spaced = flags.data();
    device.for_each(
        blocks.size(),
        [=] SHOAL_HD(std::size_t b) {
            const Index trip_end = trips.trip_of(block[b]).end;
            Index last = block[b];
            Index before_last = last;
            const auto is_beyond = [&](Index i, double spacing) {
                const Position way = trips.fixes[i].at - trips.fixes[last].at;
                return dot(way, way) > spacing * spacing;
            };
            for (Index i = block[b]; i < trip_end && i < block[b] + key_block_fixes; ++i) {
                const double spacing = model::key_spacing_sigmas * noise.sigma(i);
                // One fix that jitters out and back is no move.
                const bool is_key =
                    i == block[b] || i + 1 == trip_end || trips.fixes[i].count > 1 ||
                    (is_beyond(i, spacing) &&
                     (is_beyond(i + 1, spacing) ||
                      is_beyond(i, model::radius_sigmas * noise.sigma(i, model::fine_map_error))));
                is_spaced[i] = is_key ? 1 : 0;
                if (!is_key) continue;
                const Position at = trips.fixes[last].at;
                if (dot(at - trips.fixes[before_last].at, trips.fixes[i].at - at) < 0)
                    is_spaced[apex_between(noise, last, i)] = 1;
                before_last = std::exchange(last, i);
            }
        },
        16);
    return indices_where(device, trips.fix_count, [=] SHOAL_HD(std::size_t i) { return is_spaced[i] != 0; });
}

// A radius that the user chose says how far a fix can be from its road. A fix next to a road that does not
// suit the mode is rather on that road than on none.
SHOAL_HD inline double off_map_emission(const Key& key, double given_radius) {
    const bool walks = key.mode == Mode::foot;
    const double sigmas =
        walks ? double{model::walker_off_map_sigmas} : double{model::vehicle_off_map_sigmas};
    const double usual = sigmas * std::max<double>(key.sigma, model::map_error * key.metre);
    return wide_emission(std::max(usual, given_radius) / key.sigma) +
           (key.candidates->nearest_suits ? 0 : 2 * model::unsuited);
}

// Describes the key for the fixes from `begin` up to `end`, as far as its neighbours do not matter.
SHOAL_HD inline Key key_of(const Noise& noise, Index begin, Index end, const KeyCandidates* candidates) {
    const TripFix& fix = noise.trips.fixes[begin];
    const TripFix& last = noise.trips.fixes[end - 1];
    const Trip& trip = noise.trips.trip_of(begin);
    const double unseen = begin > trip.begin ? fix.seconds - noise.trips.fixes[begin - 1].last_seconds() : 0;
    const double most_unseen = model::max_unseen_seconds;
    Key key{};
    key.at = fix.at;
    key.seconds = fix.seconds;
    key.last_seconds = last.last_seconds();
    key.reach = trip.reach;
    key.candidates = candidates;
    key.fix = begin;
    key.confirming_fixes = end - begin + fix.count - 2;
    key.spread = static_cast<float>(length(last.at - fix.at));
    key.unseen_seconds = static_cast<float>(unseen > 0 ? std::min(unseen, most_unseen) : 0);
    key.sigma = static_cast<float>(noise.sigma(begin));
    key.fine_sigma = static_cast<float>(noise.sigma(begin, model::fine_map_error));
    key.metre = static_cast<float>(trip.metre);
    key.mode = trip.mode;
    key.is_stop = fix.count > 1;
    return key;
}

// Returns the speed that a step to keys[i] may need, from the straight lines between the keys around it. A
// jump of the receiver makes one hop fast, and an outlier two. So a speed counts only if it is kept up over
// two hops, and between their ends.
SHOAL_HD inline double top_speed_around(const Key* keys, const TripFix* fixes, Index i) {
    const Key& key = keys[i];
    const double ordinary = model::ordinary_top_speed(key.mode) * key.metre;
    if (key.starts_trip) return ordinary;
    const auto seconds = [&](Index from, Index to) {
        return keys[to].seconds - fixes[keys[from].fix].last_seconds();
    };
    // A speed that is too low to matter counts as 0, which mostly saves the root.
    const auto speed = [&](Index from, Index to) {
        const Position way = keys[to].at - keys[from].at;
        const double slow_way = ordinary / model::speed_margin * seconds(from, to);
        return slow_way > 0 && dot(way, way) > slow_way * slow_way ? length(way) / seconds(from, to) : 0;
    };
    double seen = 0;
    if (keys[i - 1].starts_trip && key.ends_trip) {
        seen = std::min(speed(i - 1, i), model::max_speed * key.metre);
    } else if (key.seconds - keys[i - 1].last_seconds >= model::trusted_hop_seconds) {
        seen = std::min(speed(i - 1, i), model::max_hop_speed * key.metre);
    }
    const Index first = keys[i - 1].starts_trip ? i : keys[i - 2].starts_trip ? i - 1 : i - 2;
    for (Index middle = first; middle <= i + 1 && !keys[middle].ends_trip; ++middle) {
        const double net = speed(middle - 1, middle + 1);
        if (net > seen)
            seen =
                std::max(seen, std::min(net, std::min(speed(middle - 1, middle), speed(middle, middle + 1))));
    }
    return std::max(model::speed_margin * seen, ordinary);
}

template <class Device>
struct Keys {
    ArrayOn<Device, KeyCandidates> candidates;  // The keys point into this.
    ArrayOn<Device, Key> keys;
};

// The keys are those of the spaced fixes that have candidates.
template <class Device>
Keys<Device> choose_keys(Device& device, NetworkView network, Noise noise) {
    const TripsView trips = noise.trips;
    device.job().enter("choosing key fixes");
    const auto spaced = spaced_fixes(device, noise);
    const Index* fix = spaced.data();
    const std::size_t spaced_count = spaced.size();

    device.job().enter("finding candidates");
    ArrayOn<Device, KeyCandidates> candidates(spaced_count);
    KeyCandidates* found = candidates.data();
    device.for_each(
        spaced_count,
        [=] SHOAL_HD(std::size_t i) {
            const Trip& trip = trips.trip_of(fix[i]);
            find_candidates(network, {trips.fixes[fix[i]].at, trip.mode, noise.sigma(fix[i]), trip.metre},
                            noise.radius(fix[i]), found[i]);
        },
        64);

    const auto on_map =
        indices_where(device, spaced_count, [=] SHOAL_HD(std::size_t i) { return found[i].count > 0; });
    const Index* kept = on_map.data();
    const std::size_t key_count = on_map.size();
    auto keys = tabulate<Key>(device, key_count, [=] SHOAL_HD(std::size_t k) {
        const Index i = kept[k];
        const auto is_on_same_trip = [&](std::size_t other) {
            return other < key_count && trips.fixes[fix[kept[other]]].trip == trips.fixes[fix[i]].trip;
        };
        Key own = key_of(noise, fix[i], i + 1 < spaced_count ? fix[i + 1] : trips.fix_count, found + i);
        own.starts_trip = !is_on_same_trip(k - 1);
        own.ends_trip = !is_on_same_trip(k + 1);
        own.is_cut_off = own.starts_trip || i - kept[k - 1] - 1 > model::max_keys_off_map;
        own.off_map_emission = static_cast<float>(off_map_emission(own, trips.radius));
        return own;
    });
    Key* key = keys.data();
    device.for_each(key_count, [=] SHOAL_HD(std::size_t k) {
        const double given = trips.max_speed * key[k].metre;
        key[k].top_speed =
            static_cast<float>(given > 0 ? given : top_speed_around(key, trips.fixes, static_cast<Index>(k)));
    });
    return {std::move(candidates), std::move(keys)};
}

}  // namespace shoal::mapmatch
