// The graph of all likely ways through the keys' states, over which confidence.cpp sums probabilities.
//
// Viterbi searches from all states of a key at once, and so finds only the best way to each later state. A
// sum needs the way between each pair. So this searches once more from each state that is not far behind the
// best.
#pragma once

#include "engines/mapmatch/search/legs.hpp"

namespace shoal::mapmatch {

// Bit i stands for state i.
using StateSet = std::uint32_t;

struct LatticeKey {
    Index fix;
    StateSet states;    // These are the states that the lattice has.
    StateSet on_route;  // These are the states on the links of the chosen route. There are none if it skips
                        // the key.
    std::uint8_t lags;  // This is as in KeyScores.
    bool starts_trip;
    float leaving;
    float hop;
    float off_map_emission;
};

// Each key has a block of penalties. It starts with the emission of each of its states. Then comes a matrix
// for each lag, with a row for each state of the earlier key. That has the whole step, with skips and
// emission.
struct Lattice {
    Vector<LatticeKey> keys;
    Vector<std::uint64_t> block_starts;
    Vector<float> penalties;
};

// Returns, for each fix, the probability that the chosen route is right there.
Vector<float> route_support(Cpu& cpu, const Lattice& lattice, std::size_t fix_count);

// Calls visit(earlier key) for each step to keys[i], in the order of their matrices.
template <class Visitor>
SHOAL_HD void for_each_step_to(const LatticeKey* keys, Index i, Visitor visit) {
    for (unsigned lags = keys[i].lags; lags != 0; lags &= lags - 1) visit(i - 1 - lowest_bit(lags));
}

SHOAL_HD inline float as_float(Penalty penalty) {
    return static_cast<float>(static_cast<double>(penalty) / penalty_unit);
}

struct LatticeWriter {
    Legs legs;
    const KeyScores* scores;
    Penalty beam;
    LatticeKey* nodes;
    const std::uint64_t* block_starts;
    float* penalties;

    // The chosen state may have been far behind at its key, and is always within this.
    SHOAL_HD Penalty margin(Index i) const {
        const Index chosen = legs.choices[i].state;
        return chosen == no_state ? beam : std::max(beam, scores[i].penalties[chosen] + beam / 2);
    }

    SHOAL_HD void describe_key(Index i) const {
        const Key& key = legs.keys[i];
        StateSet states = 0;
        for (Index state = 0; state < key.candidates->states(); ++state) {
            const Penalty penalty = scores[i].penalties[state];
            if (penalty != KeyScores::dropped && penalty <= margin(i)) states |= StateSet{1} << state;
        }
        nodes[i] = {key.fix,
                    states,
                    0,
                    scores[i].lags,
                    key.starts_trip,
                    as_float(leaving_penalty(key)),
                    key.starts_trip ? 0 : as_float(hop_penalty(legs.keys, i)),
                    as_float(penalty_of(key.off_map_emission))};
    }

    // The route counts from the key before the leg's up to the next.
    SHOAL_HD void mark_route(Index leg, const Index* starts, const RouteArc* route) const {
        const KeyCandidates& candidates = *legs.key(leg).candidates;
        const bool goes_on = leg + 1 < legs.count && !legs.starts_piece(leg + 1);
        for (Index a = starts[leg] - (legs.starts_piece(leg) ? 0 : 1); a < starts[leg + (goes_on ? 2 : 1)];
             ++a) {
            for (Index c = 0; c < candidates.count; ++c) {
                if (candidates.items[c].link == link_of(route[a].arc))
                    nodes[legs.ends[leg]].on_route |= StateSet{3} << 2 * c;
            }
        }
    }

    SHOAL_HD std::uint64_t block_size(Index i) const {
        Index rows = 1;
        for_each_step_to(nodes, i, [&](Index from) { rows += bit_count(nodes[from].states); });
        return std::uint64_t{rows} * bit_count(nodes[i].states);
    }

    // Writes the block of a key. Returns false if a search ran out of space.
    SHOAL_HD bool operator()(Index i, SearchSpace& space) const {
        const Key& key = legs.keys[i];
        float* out = penalties + block_starts[i];
        for (StateSet rest = nodes[i].states; rest != 0; rest &= rest - 1)
            *out++ = as_float(emission(legs.network, key, key.candidates->of(lowest_bit(rest))));
        bool is_done = true;
        for_each_step_to(nodes, i, [&](Index from) {
            Penalty skips = 0;
            Penalty limit = scores[i].rise + margin(i);
            for (Index between = from + 1; between < i; ++between) {
                skips += skip_penalty(legs.keys, between);
                limit += scores[between].rise;
            }
            const Step step(legs.keys, from, i);
            for (StateSet rest = nodes[from].states; rest != 0 && is_done; rest &= rest - 1) {
                const Index source = lowest_bit(rest);
                is_done = write_row(step, nodes[i].states, source, skips,
                                    limit - scores[from].penalties[source], space, out);
                out += bit_count(nodes[i].states);
            }
        });
        return is_done;
    }

    // Ways with a penalty beyond the limit count as impossible.
    SHOAL_HD bool write_row(const Step& step, StateSet targets, Index source, Penalty skips, Penalty limit,
                            SearchSpace& space, float* row) const {
        Arrivals arrivals;  // NOLINT(*-member-init): only those of the key's states are used.
        for (Index state = 0; state < step.to().candidates->states(); ++state)
            arrivals[state] = {(targets >> state & 1) != 0 ? limit + 1 : unwanted, no_index, no_state};
        RouteSearch search(legs.network, space, step, arrivals, beam, legs.keeps_shorter_ways);
        search.add_source(source, skips);
        if (!search.run()) return false;
        for (; targets != 0; targets &= targets - 1) {
            const Arrival& arrival = arrivals[lowest_bit(targets)];
            *row++ = arrival.source == no_state ? static_cast<float>(infinity) : as_float(arrival.penalty);
        }
        return true;
    }
};

template <class Device>
Lattice find_lattice(Device& device, Legs legs, std::span<const KeyScores> scores,
                     const Routes<Device>& routes, const SearchTuning& tuning, const Pruning& pruning) {
    const std::size_t count = scores.size();
    ArrayOn<Device, LatticeKey> keys(count);
    auto block_starts = filled(device, count + 1, std::uint64_t{0});
    std::uint64_t* block = block_starts.data();
    const Index* starts = routes.starts.data();
    const RouteArc* route = routes.arcs.data();
    LatticeWriter writer{legs,        scores.data(), penalty_of(pruning.confidence_beam),
                         keys.data(), block,         nullptr};
    device.for_each(count, [=] SHOAL_HD(std::size_t i) { writer.describe_key(static_cast<Index>(i)); });
    device.for_each(legs.count, [=]
                    SHOAL_HD(std::size_t leg) { writer.mark_route(static_cast<Index>(leg), starts, route); });
    device.for_each(count,
                    [=] SHOAL_HD(std::size_t i) { block[i] = writer.block_size(static_cast<Index>(i)); });
    ArrayOn<Device, float> penalties(device.exclusive_scan(block_starts));
    writer.penalties = penalties.data();
    search_for_each(device, tuning, indices(device, count), writer);
    return {device.download(std::move(keys)), device.download(std::move(block_starts)),
            device.download(std::move(penalties))};
}

}  // namespace shoal::mapmatch
