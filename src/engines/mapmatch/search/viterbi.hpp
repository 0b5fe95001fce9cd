// Viterbi over the keys of all traces. It runs in chunks (chunks.hpp), and so in parallel even within one
// trace.
#pragma once

#include "engines/mapmatch/search/route_search.hpp"
#include "engines/mapmatch/search/traceback.hpp"

namespace shoal::mapmatch {

// The forward pass. A chunk is first swept as if nothing came before it. A repeat ends as soon as its layers
// agree with the old ones.
struct ViterbiPass {
    struct Chunk {
        std::array<KeyScores, model::max_lag>
            before;  // These are the layers that the sweep takes to precede it.
        bool has_before;
        // The sweep starts or resumes at this key. It is the chunk's end if the chunk is up to date.
        Index next;
    };

    NetworkView network;
    const Key* keys;
    Index key_count;
    Index chunk_keys;
    Penalty beam;
    Penalty skip_margin;
    bool keeps_shorter_ways;
    KeyScores* layers;
    Chunk* chunks;

    SHOAL_HD Index end_of(Index chunk) const { return std::min(key_count, (chunk + 1) * chunk_keys); }

    // Returns false if a search ran out of space, or if the job was stopped.
    SHOAL_HD bool run(Index chunk, SearchSpace& space) const {
        Chunk& own = chunks[chunk];
        for (Index agreeing = 0; own.next < end_of(chunk) && agreeing < model::max_lag; ++own.next) {
            const Index i = own.next;
            KeyScores layer{};
            if (space.must_stop() || !find_layer(chunk, i, space, layer)) return false;
            const bool agrees =
                own.has_before && layer.has_same_penalties(layers[i], keys[i].candidates->states());
            agreeing = agrees ? agreeing + 1 : 0;
            layers[i] = layer;
        }
        own.next = end_of(chunk);
        return true;
    }

    SHOAL_HD bool catch_up(Index chunk) const {
        const Index begin = chunk * chunk_keys;
        if (keys[begin].starts_trip) return false;
        Chunk& own = chunks[chunk];
        for (Index lag = 1; lag <= model::max_lag; ++lag) {
            KeyScores& assumed = own.before[lag - 1];
            const KeyScores& actual = layers[begin - lag];
            if (own.has_before && actual.has_same_penalties(assumed, keys[begin - lag].candidates->states()))
                continue;
            assumed = actual;
            own.next = begin;
        }
        own.has_before = true;
        return own.next < end_of(chunk);
    }

    SHOAL_HD bool find_layer(Index chunk, Index i, SearchSpace& space, KeyScores& layer) const {
        const Index begin = chunk * chunk_keys;
        const auto has_past = [&](Index key) { return key != begin || chunks[chunk].has_before; };
        const auto scores_of = [&](Index key) -> const KeyScores& {
            return key >= begin ? layers[key] : chunks[chunk].before[begin - key - 1];
        };
        const Key& key = keys[i];
        const KeyCandidates& candidates = *key.candidates;

        // Any state can start a new piece. Penalties count from the best of the layer before.
        const Penalty leaving = leaving_penalty(key);
        const bool is_first = key.starts_trip || !has_past(i);
        const Penalty away =
            is_first ? leaving : std::min(leaving, scores_of(i - 1).off_map_penalty) + hop_penalty(keys, i);
        const Penalty start = is_first ? 0 : away + leaving;
        Arrivals arrivals;  // NOLINT(*-member-init): only those of the key's states are used.
        for (Index state = 0; state < candidates.states(); ++state) {
            const bool is_open = network.is_open(candidates.arc(state), key.mode);
            arrivals[state] = {is_open ? start + emission(network, key, candidates.of(state)) : unwanted,
                               no_index, no_state};
        }

        Penalty best = best_of(arrivals, candidates.states(), layer);
        Penalty base = 0;  // This is the best penalty of the step's earlier key, plus those of the skips.
        for (Index lag = 1; lag <= model::max_lag && !keys[i - lag + 1].is_cut_off && has_past(i - lag + 1);
             ++lag) {
            const Index from = i - lag;
            const KeyScores& earlier = scores_of(from);
            if (lag > 1) base += skip_penalty(keys, from + 1);
            if (lag == 1 || base <= best + skip_margin) {
                if (!take_step(from, earlier, base, i, space, arrivals, layer)) return false;
                best = best_of(arrivals, candidates.states(), layer);
                layer.lags |= 1U << (lag - 1);
            }
            base -= earlier.rise;
        }

        layer.rise = best;
        layer.off_map_penalty = away + penalty_of(key.off_map_emission) + off_map_reluctance(key) - best;
        layer.last =
            layer.off_map_penalty < (key.ends_trip ? 0 : leaving) ? std::uint8_t{off_map} : layer.best;
        for (Index state = 0; state < candidates.states(); ++state) {
            const Penalty penalty = arrivals[state].penalty;
            const bool is_kept = penalty != unwanted && penalty - best <= beam;
            layer.penalties[state] = is_kept ? static_cast<std::int32_t>(penalty - best) : KeyScores::dropped;
        }
        return true;
    }

    SHOAL_HD bool take_step(Index from, const KeyScores& earlier, Penalty base, Index to, SearchSpace& space,
                            Arrivals& arrivals, KeyScores& layer) const {
        const Step step(keys, from, to);
        RouteSearch search(network, space, step, arrivals, beam, keeps_shorter_ways);
        // The best state goes first, so that the search can soon ignore the ways that are far worse.
        search.add_source(earlier.best, base);
        for (Index state = 0; state < keys[from].candidates->states(); ++state) {
            if (state != earlier.best && earlier.penalties[state] != KeyScores::dropped)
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
    SHOAL_HD static Penalty best_of(const Arrivals& arrivals, Index states, KeyScores& layer) {
        Penalty best = std::numeric_limits<Penalty>::max();
        for (Index state = 0; state < states; ++state) {
            if (arrivals[state].penalty == unwanted || arrivals[state].penalty >= best) continue;
            best = arrivals[state].penalty;
            layer.best = static_cast<std::uint8_t>(state);
        }
        return best;
    }
};

// Returns the scores of each key, from which trace_back() finds the best way.
template <class Device>
ArrayOn<Device, KeyScores> run_viterbi(Device& device, NetworkView network, std::span<const Key> keys,
                                       const SearchTuning& tuning, const Pruning& pruning) {
    assert(tuning.chunk_keys >= model::max_lag);
    const auto key_count = static_cast<Index>(keys.size());
    const auto chunk_count = static_cast<Index>(divide_up(key_count, tuning.chunk_keys));
    ArrayOn<Device, KeyScores> layers(key_count);
    ArrayOn<Device, ViterbiPass::Chunk> chunks(chunk_count);
    const ViterbiPass sweep{network,
                            keys.data(),
                            key_count,
                            tuning.chunk_keys,
                            penalty_of(pruning.beam),
                            penalty_of(pruning.skip_margin),
                            pruning.keeps_shorter_ways,
                            layers.data(),
                            chunks.data()};
    device.for_each(chunk_count, [=] SHOAL_HD(std::size_t c) {
        sweep.chunks[c].has_before = false;
        sweep.chunks[c].next = static_cast<Index>(c) * sweep.chunk_keys;
    });

    const char* phase = "running Viterbi";
    run_in_chunks(device, sweep, chunk_count,
                  [&](const ChunkGroups<ViterbiPass>& groups, ArrayOn<Device, Index> pending) {
                      device.job().enter(std::exchange(phase, "joining Viterbi's chunks"));
                      search_for_each(device, tuning, std::move(pending), groups);
                  });
    return layers;
}

}  // namespace shoal::mapmatch
