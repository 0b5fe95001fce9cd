// Follows Viterbi's predecessors back from the last key, in chunks. Each chunk first guesses that the best
// way passes through the best state of its last key.
#pragma once

#include "engines/mapmatch/search/chunks.hpp"
#include "engines/mapmatch/search/step.hpp"

namespace shoal::mapmatch {

// A key's state on the best way, and the number of keys back to the one before it on that way.
struct Choice {
    std::uint8_t state;  // This is no_state if the key is skipped or off the map.
    std::uint8_t lag;    // This is 0 if the key starts a piece.
};

// The best ways to the states of one key.
struct KeyScores {
    static constexpr std::int32_t dropped = std::numeric_limits<std::int32_t>::max();

    Penalty rise;             // This is the best penalty on a road, less that of the layer before.
    Penalty off_map_penalty;  // This is relative to the best state on a road.
    std::array<std::int32_t, max_states> penalties;  // These are relative to the best.
    std::array<Choice, max_states> predecessors;     // Each has the earlier key's state, and the lag to it.
    std::uint8_t best;
    std::uint8_t last;  // If no step leads on from this key, this is its best state. It may be off_map.
    std::uint8_t lags;  // Bit i is set if the step with the lag i + 1 was searched.

    SHOAL_HD bool has_same_penalties(const KeyScores& other, Index states) const {
        bool is_same = rise == other.rise && off_map_penalty == other.off_map_penalty;
        for (Index state = 0; state < states; ++state) is_same &= penalties[state] == other.penalties[state];
        return is_same;
    }
};

// Its chunks are numbered from the end of the keys.
struct Traceback {
    struct Place {
        Index key;
        std::uint8_t state;
    };

    struct Chunk {
        Place entry;
        Place exit;  // This is where the best way goes next.
        bool is_out_of_date;
    };

    const KeyScores* layers;
    Index key_count;
    Index chunk_keys;
    Chunk* chunks;
    Choice* choices;

    SHOAL_HD Index end_of(Index chunk) const { return key_count - std::min(key_count, chunk * chunk_keys); }
    SHOAL_HD Place best_at(Index key) const { return {key, layers[key].last}; }

    SHOAL_HD bool run(Index chunk) const {
        if (!chunks[chunk].is_out_of_date) return true;
        Place place = chunks[chunk].entry;
        for (Index i = end_of(chunk); i-- > end_of(chunk + 1);) {
            choices[i] = {no_state, 0};
            if (i != place.key) continue;
            const bool is_on_road = place.state != off_map;
            const Choice before = is_on_road ? layers[i].predecessors[place.state] : Choice{};
            if (is_on_road) choices[i] = {place.state, before.lag};
            if (i > 0) place = before.lag > 0 ? Place{i - before.lag, before.state} : best_at(i - 1);
        }
        chunks[chunk].exit = place;
        chunks[chunk].is_out_of_date = false;
        return true;
    }

    SHOAL_HD bool catch_up(Index chunk) const {
        Chunk& own = chunks[chunk];
        const Place actual = chunks[chunk - 1].exit;
        own.is_out_of_date |= own.entry.key != actual.key || own.entry.state != actual.state;
        own.entry = actual;
        return own.is_out_of_date;
    }
};

template <class Device>
void trace_groups(Device& device, ChunkGroups<Traceback> groups, const ArrayOn<Device, Index>& pending) {
    const Index* group = pending.data();
    device.for_each(
        pending.size(), [=] SHOAL_HD(std::size_t i) { groups(group[i]); }, divide_up(64, groups.group_size));
}

template <class Device>
ArrayOn<Device, Choice> trace_back(Device& device, const KeyScores* layers, Index key_count,
                                   Index chunk_keys) {
    device.job().enter("tracing back");
    const auto chunk_count = static_cast<Index>(divide_up(key_count, chunk_keys));
    ArrayOn<Device, Choice> choices(key_count);
    ArrayOn<Device, Traceback::Chunk> chunks(chunk_count);
    const Traceback back{layers, key_count, chunk_keys, chunks.data(), choices.data()};
    device.for_each(chunk_count, [=] SHOAL_HD(std::size_t c) {
        back.chunks[c] = {back.best_at(back.end_of(static_cast<Index>(c)) - 1), {}, true};
    });
    run_in_chunks(device, back, chunk_count,
                  [&](const ChunkGroups<Traceback>& groups, const ArrayOn<Device, Index>& pending) {
                      trace_groups(device, groups, pending);
                  });
    return choices;
}

}  // namespace shoal::mapmatch
