// Viterbi over the keys of all traces, in parallel even within one trace.
//
// The keys are cut into chunks, and each chunk is first swept as if nothing came before it. Then every chunk
// whose predecessor ends otherwise than it assumed is swept again, until its layers agree with the old ones.
// That takes a few keys, because the best ways soon forget their past (Maleki, Musuvathi and Mytkowicz, PPoPP
// 2014). When no chunk is left to repeat, the layers are exactly those of one sweep from start to end.
#pragma once

#include "mapmatch/route_search.hpp"

namespace shoal::mapmatch {

// A key's state on the best way, and the number of keys back to the one before it on that way.
struct Choice {
    std::uint8_t state;  // This is no_state if the key is skipped.
    std::uint8_t lag;    // This is 0 if the key starts a piece.
};

// The best ways to the states of one key.
struct Layer {
    static constexpr std::int32_t dropped = std::numeric_limits<std::int32_t>::max();

    Penalty rise;  // This is the best penalty, less that of the layer before.
    std::array<std::int32_t, max_states> penalties;  // These are relative to the best.
    std::array<Choice, max_states> predecessors;     // Each has the earlier key's state, and the lag to it.
    std::uint8_t best;

    SHOAL_HD bool has_same_penalties(const Layer& other, Index states) const {
        bool is_same = rise == other.rise;
        for (Index state = 0; state < states; ++state) is_same &= penalties[state] == other.penalties[state];
        return is_same;
    }
};

struct Chunk {
    std::array<Layer, model::max_lag> before;  // These are the layers that the sweep takes to precede it.
    Index next;                                // A sweep that ran out of space resumes at this key.
};

struct Sweep {
    NetworkView network;
    const Key* keys;
    Index key_count;
    Index chunk_keys;
    Penalty beam;
    Penalty skip_margin;
    Layer* layers;
    Chunk* chunks;
    bool is_first;

    // Sweeps a chunk. Returns false if a search ran out of space, or if the job was stopped.
    SHOAL_HD bool operator()(Index chunk, SearchSpace& space) const {
        const Index end = std::min(key_count, (chunk + 1) * chunk_keys);
        Index agreeing = 0;
        for (Index& i = chunks[chunk].next; i < end && agreeing < model::max_lag; ++i) {
            Layer layer{};
            if (space.must_stop() || !find_layer(chunk, i, space, layer)) return false;
            const bool agrees =
                !is_first && layer.has_same_penalties(layers[i], keys[i].candidates->states());
            agreeing = agrees ? agreeing + 1 : 0;
            layers[i] = layer;
        }
        return true;
    }

    // Takes over the layers that now precede a chunk. Returns true if the chunk must be swept again.
    SHOAL_HD bool catch_up(Index chunk) const {
        const Index begin = chunk * chunk_keys;
        if (keys[begin].starts_run) return false;
        bool has_changed = is_first;
        for (Index lag = 1; lag <= model::max_lag; ++lag) {
            Layer& assumed = chunks[chunk].before[lag - 1];
            const Layer& actual = layers[begin - lag];
            has_changed =
                has_changed || !actual.has_same_penalties(assumed, keys[begin - lag].candidates->states());
            assumed = actual;
        }
        chunks[chunk].next = begin;
        return has_changed;
    }

    SHOAL_HD bool find_layer(Index chunk, Index i, SearchSpace& space, Layer& layer) const {
        const Index begin = chunk * chunk_keys;
        const auto has_past = [&](Index key) { return !keys[key].starts_run && !(is_first && key == begin); };
        const Candidates& candidates = *keys[i].candidates;

        // Any state can start a new piece. Penalties count from the best of the layer before.
        Arrivals arrivals;  // NOLINT(*-member-init): only those of the key's states are used.
        const Penalty start = has_past(i) ? penalty_of(model::new_piece) : 0;
        for (Index state = 0; state < candidates.states(); ++state) {
            const bool is_open = network.is_open(candidates.arc(state));
            arrivals[state] = {is_open ? start + emission(keys[i], candidates.of(state)) : unwanted, no_index,
                               no_state};
        }

        Penalty best = best_of(arrivals, candidates.states(), layer);
        Penalty base = 0;  // This is the best penalty of the step's earlier key, plus those of the skips.
        for (Index lag = 1; lag <= model::max_lag && has_past(i - lag + 1); ++lag) {
            const Index from = i - lag;
            const Layer& earlier = from >= begin ? layers[from] : chunks[chunk].before[begin - from - 1];
            if (lag > 1) base += skip_penalty(keys, from + 1);
            if (lag == 1 || base <= best + skip_margin) {
                if (!take_step(from, earlier, base, i, space, arrivals, layer)) return false;
                best = best_of(arrivals, candidates.states(), layer);
            }
            base -= earlier.rise;
        }

        layer.rise = best;
        for (Index state = 0; state < candidates.states(); ++state) {
            const Penalty penalty = arrivals[state].penalty;
            const bool is_kept = penalty != unwanted && penalty - best <= beam;
            layer.penalties[state] = is_kept ? static_cast<std::int32_t>(penalty - best) : Layer::dropped;
        }
        return true;
    }

    SHOAL_HD bool take_step(Index from, const Layer& earlier, Penalty base, Index to, SearchSpace& space,
                            Arrivals& arrivals, Layer& layer) const {
        const Step step(keys, from, to);
        RouteSearch search(network, space, step, arrivals, beam);
        // The best state goes first, so that the search can soon ignore the ways that are far worse.
        search.add_source(earlier.best, base);
        for (Index state = 0; state < keys[from].candidates->states(); ++state) {
            if (state != earlier.best && earlier.penalties[state] != Layer::dropped)
                search.add_source(state, base + earlier.penalties[state]);
        }
        if (!search.run()) return false;
        for (Index state = 0; state < keys[to].candidates->states(); ++state) {
            if (arrivals[state].source == no_state) continue;
            layer.predecessors[state] = {arrivals[state].source, static_cast<std::uint8_t>(to - from)};
            arrivals[state].source = no_state;
        }
        return true;
    }

    // Returns the least penalty, and notes its state in the layer.
    SHOAL_HD static Penalty best_of(const Arrivals& arrivals, Index states, Layer& layer) {
        Penalty best = std::numeric_limits<Penalty>::max();
        for (Index state = 0; state < states; ++state) {
            if (arrivals[state].penalty == unwanted || arrivals[state].penalty >= best) continue;
            best = arrivals[state].penalty;
            layer.best = static_cast<std::uint8_t>(state);
        }
        return best;
    }
};

// Follows the predecessors back, by the same method as the sweep. Each chunk first guesses that the best way
// passes through the best state of its last key, and is traced again if the chunk after it disagrees.
struct Traceback {
    struct Place {
        Index key;
        std::uint8_t state;
    };

    const Layer* layers;
    Index key_count;
    Index chunk_keys;
    Place* entries;  // These are where the best way enters each chunk, going backward.
    Place* exits;    // These are where it goes next.
    Choice* choices;

    SHOAL_HD Index end_of(Index chunk) const { return std::min(key_count, (chunk + 1) * chunk_keys); }
    SHOAL_HD Place best_at(Index key) const { return {key, layers[key].best}; }

    SHOAL_HD void trace(Index chunk) const {
        Place place = entries[chunk];
        for (Index i = end_of(chunk); i-- > chunk * chunk_keys;) {
            choices[i] = {no_state, 0};
            if (i != place.key) continue;
            const Choice before = layers[i].predecessors[place.state];
            choices[i] = {place.state, before.lag};
            if (i > 0) place = before.lag > 0 ? Place{i - before.lag, before.state} : best_at(i - 1);
        }
        exits[chunk] = place;
    }

    // Takes over the exit of the next chunk. Returns true if this chunk must be traced again.
    SHOAL_HD bool catch_up(Index chunk) const {
        if (end_of(chunk) == key_count) return false;
        const Place assumed = entries[chunk];
        entries[chunk] = exits[chunk + 1];
        return assumed.key != entries[chunk].key || assumed.state != entries[chunk].state;
    }
};

template <class Device>
ArrayOn<Device, Choice> trace_back(Device& device, const Layer* layers, Index key_count, Index chunk_keys) {
    const std::size_t chunk_count = divide_up(key_count, chunk_keys);
    ArrayOn<Device, Choice> choices(key_count);
    ArrayOn<Device, Traceback::Place> entries(chunk_count);
    ArrayOn<Device, Traceback::Place> exits(chunk_count);
    const Traceback back{layers, key_count, chunk_keys, entries.data(), exits.data(), choices.data()};
    device.for_each(chunk_count, [=] SHOAL_HD(std::size_t c) {
        back.entries[c] = back.best_at(back.end_of(static_cast<Index>(c)) - 1);
    });
    for (auto pending = indices(device, chunk_count); !pending.empty();) {
        const Index* chunk = pending.data();
        device.for_each(pending.size(), [=] SHOAL_HD(std::size_t i) { back.trace(chunk[i]); }, 64);
        pending = indices_where(device, chunk_count,
                                [=] SHOAL_HD(std::size_t c) { return back.catch_up(static_cast<Index>(c)); });
    }
    return choices;
}

// Returns a choice for each key.
template <class Device>
ArrayOn<Device, Choice> decode(Device& device, NetworkView network, std::span<const Key> keys,
                               const Tuning& tuning, const Pruning& pruning) {
    assert(tuning.chunk_keys >= model::max_lag);
    const std::size_t chunk_count = divide_up(keys.size(), tuning.chunk_keys);
    ArrayOn<Device, Layer> layers(keys.size());
    ArrayOn<Device, Chunk> chunks(chunk_count);
    Sweep sweep{network,
                keys.data(),
                static_cast<Index>(keys.size()),
                tuning.chunk_keys,
                penalty_of(pruning.beam),
                penalty_of(pruning.skip_margin),
                layers.data(),
                chunks.data(),
                true};
    device.for_each(chunk_count, [=] SHOAL_HD(std::size_t c) {
        sweep.chunks[c].next = static_cast<Index>(c) * sweep.chunk_keys;
    });

    for (auto pending = indices(device, chunk_count); !pending.empty(); sweep.is_first = false) {
        device.job().enter(sweep.is_first ? "running Viterbi" : "joining Viterbi's chunks");
        search_for_each(device, tuning, std::move(pending), sweep);
        pending = indices_where(device, chunk_count, [=] SHOAL_HD(std::size_t c) {
            return sweep.catch_up(static_cast<Index>(c));
        });
    }
    device.job().enter("tracing back");
    return trace_back(device, layers.data(), sweep.key_count, tuning.chunk_keys);
}

}  // namespace shoal::mapmatch
