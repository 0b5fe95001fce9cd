// Viterbi's backtracking. The trellis holds scores and no back pointers. Finding one predecessor again reads
// one column of the matrix, while recording all of them would slow down the whole matrix product.
#pragma once

#include "engines/hmm/sweep/sweep.hpp"

namespace shoal::hmm {

struct ScoredState {
    double score;
    unsigned state;
};

struct Backtrack {
    Sweep sweep;         // This is a finished forward sweep in Max.
    std::int32_t* path;  // Each step has a state, counting from 1.

    // Returns the lowest of the best-scoring states among candidate(i), for i in [begin, end). Their states
    // must ascend with i.
    template <class Team, class At>
    SHOAL_HD static unsigned best_state(const Team& team, Index begin, Index end, At candidate) {
        ScoredState best{Max::zero, 0};
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
        for (Index i = begin + team.rank(); i < end; i += Team::size) {
            const ScoredState next = candidate(i);
            best.state = next.score > best.score ? next.state : best.state;
            best.score = Max::plus(next.score, best.score);
        }
        const auto better = [](ScoredState a, ScoredState b) {
            return a.score > b.score || (a.score == b.score && a.state < b.state) ? a : b;
        };
        return team.reduce(best, better).state;
    }

    template <class Team>
    SHOAL_HD unsigned predecessor(const Team& team, const double* scores, unsigned state) const {
        const Transitions& matrix = sweep.transitions;
        if (matrix.panels != nullptr) {
            const double* column = matrix.columns + std::size_t{state} * matrix.states;
            return best_state(team, 0, matrix.states,
                              [&](Index i) { return ScoredState{scores[i] + column[i], i}; });
        }
        return best_state(team, matrix.column_start[state], matrix.column_start[state + 1], [&](Index e) {
            return ScoredState{scores[matrix.source[e]] + matrix.weight[e], matrix.source[e]};
        });
    }

    // Writes the path of one chunk, from its end to its start. before(row of the trellis, state) must return
    // what predecessor() does, and may be faster.
    template <class Team, class Before>
    SHOAL_HD void follow(const Team& team, const Chunk& chunk, Before before) const {
        const Transitions& matrix = sweep.transitions;
        const auto scores_at = [&](unsigned step) {
            return sweep.trellis + (chunk.row + step) * sweep.stride;
        };
        const double* scores = scores_at(chunk.length - 1);
        unsigned state =
            chunk.end_state != Chunk::best_state
                ? chunk.end_state
                : best_state(team, 0, matrix.states, [&](Index j) { return ScoredState{scores[j], j}; });
        ChunkResult& result = sweep.results[chunk.id];
        const unsigned own_steps = chunk.length - chunk.lookahead;
        for (unsigned step = chunk.length; step-- > 0;) {
            if (team.rank() == 0 && step < own_steps) {
                path[chunk.first + step] = static_cast<std::int32_t>(state + 1);
                if (step + 1 == own_steps) result.last_state = static_cast<std::int16_t>(state);
            }
            if (step > 0) state = before(scores_at(step - 1), state);
        }
        if (chunk.starts_sequence) return;
        state = predecessor(team, sweep.entries + std::size_t{chunk.id} * matrix.states, state);
        if (team.rank() == 0) result.state_before = static_cast<std::int16_t>(state);
    }
};

}  // namespace shoal::hmm
