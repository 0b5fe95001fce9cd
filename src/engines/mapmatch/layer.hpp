// What Viterbi keeps for each key.
#pragma once

#include "engines/mapmatch/model.hpp"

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

}  // namespace shoal::mapmatch
