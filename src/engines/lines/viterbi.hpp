// Finds the cheapest sequence of states in a trellis that has only a few at each step.
#pragma once

#include <array>

#include "core/portable.hpp"
#include "engines/lines/model.hpp"

namespace shoal::lines {

inline constexpr Index state_bits = 3;
inline constexpr Index max_states = 1 << state_bits;

// Sets path[step] to each step's state, so as to minimise
//
//   sum of cost(step, path[step]) + sum of switch_cost(step, path[step - 1], path[step]).
//
// Of equally cheap paths it takes the one with the lowest last state, then the lowest state before that, and
// so on. The trellis has at least one step. Until the way back, path[step] holds each state's best
// predecessor.
template <class Trellis>
SHOAL_HD void viterbi(const Trellis& trellis, StopToken stop, Index* path) {
    constexpr Index steps_between_polls = 1024;
    std::array<PathCost, max_states> totals{};
    Index states = trellis.states(0);
    for (Index state = 0; state < states; ++state) totals[state] = trellis.cost(0, state);
    path[0] = 0;

    for (Index step = 1; step < trellis.steps(); ++step) {
        if (step % steps_between_polls == 0 && stop.requested()) return;
        const std::array<PathCost, max_states> before = totals;
        const Index states_before = states;
        states = trellis.states(step);
        count_work(states);
        Index predecessors = 0;
        for (Index to = 0; to < states; ++to) {
            Index best = 0;
            PathCost least = before[0] + trellis.switch_cost(step, 0, to);
            for (Index from = 1; from < states_before; ++from) {
                if (before[from] >= least) continue;
                const PathCost total = before[from] + trellis.switch_cost(step, from, to);
                if (total < least) best = from;
                least = std::min(least, total);
            }
            totals[to] = least + trellis.cost(step, to);
            predecessors |= best << (state_bits * to);
        }
        path[step] = predecessors;
    }

    Index state = 0;
    for (Index other = 1; other < states; ++other) state = totals[other] < totals[state] ? other : state;
    for (Index step = trellis.steps(); step-- > 0;) {
        const Index predecessor = path[step] >> (state_bits * state) & (max_states - 1);
        path[step] = state;
        state = predecessor;
    }
}

}  // namespace shoal::lines
