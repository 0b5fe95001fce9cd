// A sweep is the one recurrence of the engine. At each step it sets current = (current x transitions) *
// emissions, and rescales the vector to a total of one. semirings.hpp says how that becomes the forward, the
// backward and Viterbi's algorithm.
//
// A team is the threads that share one vector of states. OneThread is the CPU's team, and
// cuda/engines/hmm/sweep/teams.cuh has the GPU's.
#pragma once

#include <span>

#include "core/job.hpp"
#include "engines/hmm/model/semirings.hpp"

namespace shoal::hmm {

enum class Direction : std::uint8_t { forward, backward };

// A run of steps that one team takes in order. It is a whole sequence, or a part of a long one.
struct Chunk {
    static constexpr std::int16_t best_state = -1;

    std::size_t first = 0;  // This is its first step, among those of all sequences.
    Index sequence = 0;
    Index id = 0;   // This is its position in the pass's entries, exits and results.
    Index row = 0;  // Its first step has this row in the slab's arrays.
    std::uint16_t length = 0;
    std::uint16_t lookahead = 0;  // In decoding, this many of its last steps belong to the next chunk.
    std::int16_t end_state = best_state;  // Backtracking starts from this state at its last step.
    bool starts_sequence = false;
    bool ends_sequence = false;

    // Returns true if a sweep in this direction meets the chunk before all others of its sequence.
    SHOAL_HD bool is_first(Direction direction) const {
        return direction == Direction::forward ? starts_sequence : ends_sequence;
    }
    SHOAL_HD bool is_last(Direction direction) const {
        return direction == Direction::forward ? ends_sequence : starts_sequence;
    }
};

enum SweepFlag : std::uint8_t {
    impossible = 1,
    // The sum over all states was so small that Real's floor may have distorted it.
    total_near_underflow = 2,
    // One state's probability was that small. It could grow later, so a forward sweep alone cannot be
    // trusted. Smoothing can: if the state mattered, the total of the posterior is near underflow too.
    state_near_underflow = 4,
};

struct ChunkResult {
    // This is the log of all that rescaling divided out, and so the chunk's share of the log-likelihood. In
    // Max, whose sums must be exact, it leaves out the peaks of the emissions.
    double log_scale;
    // Backtracking sets these to the path's states just before the chunk, and at the last step that it owns.
    std::int16_t state_before;
    std::int16_t last_state;
    std::uint8_t flags;
};

// The transition matrix for one direction, in one semiring. Column j holds the transitions into state j.
struct Transitions {
    static constexpr unsigned panel_width = 8;

    // At the first step of a sequence, this vector takes the place of the product.
    const double* initial;
    // A dense matrix is stored in panels of panel_width columns, each row by row. In Max it is also stored
    // column by column, for backtracking.
    const double* panels;
    const double* columns;
    // If `panels` is null, the matrix is sparse, and its edges are stored as compressed columns.
    const Index* column_start;
    const std::uint16_t* source;
    const double* weight;
    unsigned states;
    Index edges;

    SHOAL_HD static std::size_t panel_position(unsigned states, unsigned row, unsigned column) {
        return (std::size_t{column / panel_width} * states + row) * panel_width + column % panel_width;
    }

    template <class S>
    SHOAL_HD double column_product(const double* vector, unsigned column) const {
        using Terms = std::conditional_t<S::semiring == Semiring::log, Max, S>;
        const Index begin = column_start[column];
        const Index end = column_start[column + 1];
        double sum = S::zero;
        for (Index e = begin; e < end; ++e) sum = Terms::multiply_add(vector[source[e]], weight[e], sum);
        if constexpr (S::semiring == Semiring::log) {
            // With the largest term known, the column needs only one logarithm.
            double ratio = 0;
            for (Index e = begin; e < end; ++e) {
                const double gap = vector[source[e]] + weight[e] - sum;
                if (gap > Log::negligible) ratio += gap < 0 ? std::exp(gap) : 1;
            }
            if (ratio > 1) sum += std::log(ratio);
        }
        return sum;
    }
};

// Each row holds the likelihood of an observation in every state, divided by the largest of them, which is
// called the peak. With codes there is a row for each symbol, and otherwise one for each row of the slab.
struct EmissionRows {
    const std::int32_t* codes;
    const double* values;
    const double* log_peaks;
    std::size_t stride;
};

// On the CPU, a slab has at most this many chunks.
inline constexpr std::size_t most_simd_chunks = 16;

// The arguments of a sweep in one direction over one slab. All pointers are into the device's memory.
struct Sweep {
    Direction direction;
    Transitions transitions;
    EmissionRows emissions;
    std::span<const Chunk> chunks;  // The longest comes first.
    const double* entries;          // Each chunk but a first one has the vector before it here, by id.
    double* exits;                  // Each chunk but a last one has the vector after it here, by id.
    ChunkResult* results;
    StopToken stop;

    // These arrays are optional, and have a row for each step. A forward sweep stores its vectors in the
    // trellis. A backward sweep reads them, and fills `posterior`, which may be the trellis itself. For
    // training it also fills `onward` with its own vector at the next step, scaled as the posterior is.
    std::size_t stride;
    double* trellis;
    double* posterior;
    double* onward;

    // These outputs of a forward sweep are optional too.
    double* step_scores;   // They are indexed by step, among those of all sequences.
    double* last_vectors;  // They are indexed by sequence.

    struct Step {
        std::size_t row_start;
        const double* emission;
        double log_peak;
        double* exit;  // The vector after this step is stored here, unless this is null.
    };

    // Returns what a chunk needs for its next step, when it has done that many.
    SHOAL_HD Step step_after(const Chunk& chunk, unsigned done) const {
        const std::size_t offset = direction == Direction::forward ? done : chunk.length - 1 - done;
        const std::size_t row = chunk.row + offset;
        const std::size_t emitted = emissions.codes != nullptr ? emissions.codes[chunk.first + offset] : row;
        const bool exits_now = done + 1 + chunk.lookahead == chunk.length;
        return {row * stride, emissions.values + emitted * emissions.stride, emissions.log_peaks[emitted],
                exits_now ? exit_of(chunk) : nullptr};
    }

    SHOAL_HD double* exit_of(const Chunk& chunk) const {
        if (!chunk.is_last(direction)) return exits + std::size_t{chunk.id} * transitions.states;
        return last_vectors != nullptr ? last_vectors + std::size_t{chunk.sequence} * transitions.states
                                       : nullptr;
    }

    // The total by which a step's vector is rescaled is the probability of the step, given those before it.
    template <class S>
    SHOAL_HD void write_step_score(const Chunk& chunk, unsigned done, double total, double log_peak) const {
        if (S::semiring == Semiring::max || step_scores == nullptr) return;
        step_scores[chunk.first + done] =
            (S::semiring == Semiring::real ? std::log(total) : total) + log_peak;
    }

    template <class S>
    SHOAL_HD double entry(const Chunk& chunk, unsigned state) const {
        return chunk.is_first(direction) ? S::zero
                                         : entries[std::size_t{chunk.id} * transitions.states + state];
    }

    SHOAL_HD bool smooths() const { return posterior != nullptr; }

    // After smoothing, returns the probability that the path takes an edge from the step of a row to the
    // next.
    template <class S>
    SHOAL_HD double edge_posterior(std::size_t row_start, unsigned from, double weight, unsigned to) const {
        return S::probability(S::times(S::times(trellis[row_start + from], weight), onward[row_start + to]));
    }
};

// Rescales the vectors of one chunk, and keeps track of the factors and the flags.
struct Normaliser {
    double log_scale = 0;
    // Totals are multiplied into this until it nears underflow, which saves a logarithm at most steps.
    double scale = 1;
    unsigned flags = 0;

    // Returns the factor that turns `total` into one.
    template <class S>
    SHOAL_HD double factor_for(double total) {
        if (S::is_near_underflow(total)) flags |= total_near_underflow;
        if (total != S::zero) return S::inverse(total);
        flags |= impossible;
        return S::one;
    }

    template <class S>
    SHOAL_HD void record(double total, double log_peak) {
        if constexpr (S::semiring == Semiring::real) {
            log_scale += log_peak;
            const double product = scale * total;
            const bool is_small = product < 0x1p-800;
            if (is_small) log_scale += std::log(scale) + std::log(total);
            scale = is_small ? 1 : product;
        } else {
            log_scale += S::semiring == Semiring::max ? total : total + log_peak;
        }
    }

    SHOAL_HD void report(const Sweep& sweep, const Chunk& chunk) const {
        ChunkResult& result = sweep.results[chunk.id];
        if (sweep.smooths()) {
            result.flags |= flags;
        } else {
            result = {log_scale + std::log(scale), 0, 0, static_cast<std::uint8_t>(flags)};
        }
    }
};

struct OneThread {
    static constexpr unsigned size = 1;

    static unsigned rank() { return 0; }

    // Calls body(slot, state) for each state that this thread holds. A slot is a position in the thread's own
    // part of a vector.
    template <class Body>
    static void for_states(unsigned states, Body body) {
        for (unsigned state = 0; state < states; ++state) body(state, state);
    }

    // Gives every thread the combination of all their values.
    template <class T, class Combine>
    static T reduce(T value, Combine /*combine*/) {
        return value;
    }
};

// Finishes a step, once `predicted` holds current x transitions. Both vectors are indexed by slot. A backward
// sweep that smooths first combines the prediction with the forward vector into the posterior.
template <class S, class Team>
SHOAL_HD void advance(const Team& team, const Sweep& sweep, const Chunk& chunk, unsigned done,
                      double* predicted, double* current, Normaliser& normaliser) {
    const unsigned states = sweep.transitions.states;
    const Sweep::Step at = sweep.step_after(chunk, done);
    const auto plus = [](double a, double b) { return S::plus(a, b); };
    if (done == 0 && chunk.is_first(sweep.direction)) {
        team.for_states(states, [&](unsigned n, unsigned j) { predicted[n] = sweep.transitions.initial[j]; });
    }
    if (sweep.smooths()) {
        const double* filtered = sweep.trellis + at.row_start;
        double overlap = S::zero;
        team.for_states(states, [&](unsigned n, unsigned j) {
            overlap = S::multiply_add(filtered[j], predicted[n], overlap);
        });
        const double factor = normaliser.factor_for<S>(team.reduce(overlap, plus));
        team.for_states(states, [&](unsigned n, unsigned j) {
            sweep.posterior[at.row_start + j] = S::times(S::times(filtered[j], predicted[n]), factor);
            if (sweep.onward != nullptr) sweep.onward[at.row_start + j] = S::times(current[n], factor);
        });
    }
    double total = S::zero;
    team.for_states(states, [&](unsigned n, unsigned j) {
        if (S::is_near_underflow(predicted[n])) normaliser.flags |= state_near_underflow;
        current[n] = S::times(predicted[n], at.emission[j]);
        total = S::plus(total, current[n]);
    });
    total = team.reduce(total, plus);
    normaliser.record<S>(total, at.log_peak);
    if (team.rank() == 0) sweep.write_step_score<S>(chunk, done, total, at.log_peak);
    const double factor = normaliser.factor_for<S>(total);
    team.for_states(states, [&](unsigned n, unsigned j) {
        current[n] = S::floored(S::times(current[n], factor));
        if (sweep.trellis != nullptr && !sweep.smooths()) sweep.trellis[at.row_start + j] = current[n];
        if (at.exit != nullptr) at.exit[j] = current[n];
    });
}

}  // namespace shoal::hmm
