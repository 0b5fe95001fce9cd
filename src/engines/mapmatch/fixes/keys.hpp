// Chooses the key fixes on which Viterbi runs, and finds their candidates.
#pragma once

#include "engines/mapmatch/fixes/noise.hpp"

namespace shoal::mapmatch {

// Keys are chosen in blocks of this many fixes of a trace. Each block starts with a key, so the blocks are
// independent, and a long stop is not left to one thread.
inline constexpr Index key_block_fixes = 256;

// Returns the fixes at which a trace has clearly moved on from the last such fix, and each trace's last.
template <class Device>
ArrayOn<Device, Index> spaced_fixes(Device& device, Noise noise) {
    const TracesView traces = noise.traces;
    const auto blocks = block_starts(device, traces, key_block_fixes);
    const Index* block = blocks.data();
    ArrayOn<Device, std::uint8_t> flags(traces.fix_count);
    std::uint8_t* is_spaced = flags.data();
    device.for_each(
        blocks.size(),
        [=] SHOAL_HD(std::size_t b) {
            const Index trace_end = traces.trace_of(block[b]).end;
            Index last = block[b];
            const auto is_beyond = [&](Index i, double spacings) {
                const Position way = traces.fixes[i].at - traces.fixes[last].at;
                const double spacing = spacings * model::key_spacing_sigmas * noise.sigma(i);
                return dot(way, way) > spacing * spacing;
            };
            for (Index i = block[b]; i < trace_end && i < block[b] + key_block_fixes; ++i) {
                // One fix that jitters out and back during a stop is no move.
                const bool is_key = i == block[b] || i + 1 == trace_end ||
                                    (is_beyond(i, 1) && (is_beyond(i + 1, 1) || is_beyond(i, 2)));
                is_spaced[i] = is_key ? 1 : 0;
                if (is_key) last = i;
            }
        },
        16);
    return indices_where(device, traces.fix_count, [=] SHOAL_HD(std::size_t i) { return is_spaced[i] != 0; });
}

template <class Device>
struct Keys {
    ArrayOn<Device, KeyCandidates> candidates;  // The keys point into this.
    ArrayOn<Device, Key> keys;
};

// The keys are those of the spaced fixes that have candidates.
template <class Device>
Keys<Device> choose_keys(Device& device, NetworkView network, Noise noise) {
    const TracesView traces = noise.traces;
    device.job().enter("choosing key fixes");
    const auto spaced = spaced_fixes(device, noise);
    const Index* fix = spaced.data();

    device.job().enter("finding candidates");
    ArrayOn<Device, KeyCandidates> candidates(spaced.size());
    KeyCandidates* found = candidates.data();
    device.for_each(
        spaced.size(),
        [=] SHOAL_HD(std::size_t i) {
            find_candidates(network, traces.fixes[fix[i]].at, noise.radius(fix[i]), found[i]);
        },
        64);

    const auto on_map =
        indices_where(device, spaced.size(), [=] SHOAL_HD(std::size_t i) { return found[i].count > 0; });
    const Index* kept = on_map.data();
    ArrayOn<Device, Key> keys(on_map.size());
    Key* key = keys.data();
    device.for_each(on_map.size(), [=] SHOAL_HD(std::size_t k) {
        const Index i = fix[kept[k]];
        const TraceFix& own = traces.fixes[i];
        const bool starts_run = k == 0 || traces.fixes[fix[kept[k - 1]]].trace != own.trace ||
                                kept[k] - kept[k - 1] - 1 > model::max_keys_off_map;
        const double gap = starts_run ? 0 : std::abs(own.seconds - traces.fixes[i - 1].seconds);
        const double unseen = gap > model::max_unseen_seconds ? model::max_unseen_seconds : gap;
        key[k] = {own.at,
                  own.seconds,
                  std::isnan(unseen) ? 0 : unseen,
                  noise.sigma(i),
                  traces.trace_of(i).reach,
                  found + kept[k],
                  i,
                  starts_run};
    });
    return {std::move(candidates), std::move(keys)};
}

}  // namespace shoal::mapmatch
