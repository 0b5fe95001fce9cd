// The two things that kernels do with a step's observation: score it in every state, and add it to the
// sufficient statistics of training. The arithmetic is each emission family's own.
#pragma once

#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/sweep/sweep.hpp"

namespace shoal::hmm {

// Writes the log-likelihood of a step of numbers, less its shared score, for N states from `first` on. N is
// at most Transitions::panel_width. What is written for states that do not exist means nothing.
template <std::size_t N>
SHOAL_HD void score_states(const EmissionData& data, std::size_t step, std::size_t first,
                           double (&scores)[N]) {
    static_assert(N <= Transitions::panel_width);
    for_lanes<N>([&](std::size_t n) { scores[n] = 0; });
    with_family(data.family, [&](auto family) { decltype(family)::score(data, step, first, scores); });
}

SHOAL_HD inline double score_state(const EmissionData& data, std::size_t step, std::size_t state) {
    double one[1];
    score_states(data, step, state, one);
    return one[0];
}

// Writes a row of EmissionRows from the log-likelihoods score(state), and returns the largest of them.
template <class S, class Team, class Score>
SHOAL_HD double fill_emission_row(const Team& team, std::size_t states, std::size_t stride, double* row,
                                  Score score) {
    double peak = -infinity;
    for (std::size_t j = team.rank(); j < states; j += Team::size) {
        row[j] = score(j);
        peak = Max::plus(peak, row[j]);
    }
    peak = team.reduce(peak, [](double a, double b) { return Max::plus(a, b); });
    if (peak == -infinity) peak = 0;
    for (std::size_t j = team.rank(); j < stride; j += Team::size) {
        row[j] = j < states ? S::from_logs(row[j], peak) : S::zero;
    }
    return peak;
}

// The arguments of a kernel that fills the EmissionRows of a slab.
struct Scoring {
    EmissionData data;
    double* rows;
    double* log_peaks;
    std::size_t stride;
};

template <class S>
struct ScoreSteps : Scoring {
    template <class Team>
    SHOAL_HD void operator()(const Team& team, std::size_t step, std::size_t row) const {
        const double peak = fill_emission_row<S>(team, data.states, stride, rows + row * stride,
                                                 [&](std::size_t j) { return score_state(data, step, j); });
        if (team.rank() == 0) log_peaks[row] = peak + data.shared_score(step);
    }
};

// Adds a slab's steps, weighted by their posterior probabilities, to sums that are laid out as Counts::sums.
struct Accumulator {
    EmissionData data;
    const double* posterior;  // These are plain probabilities in every semiring.
    std::size_t stride;
    const double* centres;  // Counts describes these two.
    double* gap_weights;

    // Adds one step of a chunk, for the states in [begin, end).
    SHOAL_HD void add(const Chunk& chunk, unsigned offset, std::size_t begin, std::size_t end,
                      double* sums) const {
        with_family(data.family,
                    [&](auto family) { add_as<decltype(family)>(chunk, offset, begin, end, sums); });
    }

    template <class F>
    SHOAL_HD void add_as(const Chunk& chunk, unsigned offset, std::size_t begin, std::size_t end,
                         double* sums) const {
        const double* weights = posterior + (chunk.row + offset) * stride;
        if (offset == 0 && chunk.starts_sequence) {
            for (std::size_t j = begin; j < end; ++j) sums[j] += weights[j];
        }
        F::accumulate(data, chunk.first + offset,
                      {weights + begin, begin, end, data.states, sums + data.states, centres, gap_weights});
    }
};

}  // namespace shoal::hmm
