// What the engine asks of an emission family, and the types through which it asks.
//
// A family is a struct of static members that satisfies EmissionFamily. One whose numbers do not depend on
// earlier ones also has cdf(model, state, dimension, x). Its header has the code that runs for every step on
// either device, and its .cpp file has the rest, which runs on the host.
//
// The devices see a family's parameters and its sufficient statistics as matrices with one column for each
// state, so that neighbouring threads touch neighbouring numbers. Each family chooses what the rows are.
// Scores use no function of the math library, because its last bit would differ between devices.
#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <random>

#include "core/cpu.hpp"
#include "engines/hmm/model/fields.hpp"
#include "engines/hmm/model/model.hpp"
#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {

struct Counts;
struct DataSummary;
struct GaussianCounts;
struct PreparedSequences;
struct Seeding;
struct StateUpdate;

using Random = std::mt19937_64;

// The observations and the model's emissions, in the memory of the device that scores them.
struct EmissionData {
    Family family;
    std::uint32_t components;
    std::size_t states;
    std::size_t dimensions;  // A step of PreparedSequences has this many numbers.
    const double* parameters;
    const std::int32_t* codes;
    const double* numbers;
    // These are null if the sequences have none. PreparedSequences describes them.
    const double* shared_scores;
    const Index* gap_of_step;
    const double* gap_scores;  // Each gap has a row of all states.

    SHOAL_HD const double* numbers_of(std::size_t step) const { return numbers + step * dimensions; }
    SHOAL_HD Index gap(std::size_t step) const {
        return gap_of_step != nullptr ? gap_of_step[step] : no_index;
    }
    SHOAL_HD double shared_score(std::size_t step) const {
        return shared_scores != nullptr ? shared_scores[step] : 0;
    }
};

// Calls body(n) for each n below N. The loop is kept rolled, because GCC would otherwise unroll so short a
// loop and then fail to vectorise it.
template <std::size_t N, class Body>
SHOAL_HD void for_lanes(Body body) {
#ifndef __CUDACC__
#pragma GCC unroll 1
#endif
    for (std::size_t n = 0; n < N; ++n) body(n);
}

// Takes the scores of the states from `first` on out of a row that has one for each state.
template <std::size_t N>
SHOAL_HD void copy_scores(const double* row, std::size_t states, std::size_t first, double (&scores)[N]) {
    for (std::size_t n = 0; n < N && first + n < states; ++n) {
        if (!is_missing(row[first + n])) scores[n] = row[first + n];
    }
}

struct EmissionSizes {
    // These count the rows of EmissionData::parameters, of the sufficient statistics, and of Counts::centres.
    std::size_t parameters = 0;
    std::size_t statistics = 0;
    std::size_t centres = 0;
    // Scoring one step in one state takes about this many multiply-adds, apart from the exponential.
    double score_work = 0;
};

// Adds one step to the sufficient statistics of the states in [begin, end).
struct WeightedStep {
    const double* weights;  // These are the step's posterior probabilities, from state `begin` on.
    std::size_t begin;
    std::size_t end;
    std::size_t states;
    double* sums;
    const double* centres;  // Counts describes these two.
    double* gap_weights;

    // Calls body(state, weight), which may add to that state's sums.
    template <class Body>
    SHOAL_HD void for_states(Body body) const {
        // The sums overlap nothing else that is read here, so a vector loop needs no check for that.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#pragma GCC unroll 1
#endif
        for (std::size_t j = begin; j < end; ++j) body(j, weights[j - begin]);
    }
    // Adds value(state) times the state's weight to a row of the statistics.
    template <class Value>
    SHOAL_HD void add(std::size_t row, Value value) const {
        for_states([&](std::size_t j, double weight) { sums[row * states + j] += weight * value(j); });
    }
    // Returns the step as one dimension sees it, whose statistics begin at that row.
    SHOAL_HD WeightedStep column(std::size_t dimension, std::size_t row) const {
        return {weights, begin, end, states, sums + row * states, centres + dimension * states, gap_weights};
    }
    SHOAL_HD void add_weight(std::size_t row) const {
        add(row, [](std::size_t /*j*/) { return 1.0; });
    }
    SHOAL_HD double centred(const double* x, std::size_t dimension, std::size_t state) const {
        return x[dimension] - centres[dimension * states + state];
    }
};

// These describe one dimension of what a state emits.
struct Moments {
    double mean;
    double variance;
};

struct Draws {
    Random random;
    std::normal_distribution<double> normal{};
};

// Where a sampler writes one step. It fills whichever of the two its family emits.
struct SampledStep {
    std::int32_t& code;
    std::span<double> numbers;
};

// Draws what a state emits. It refers to the job and the model for which it was made.
using Sampler = std::function<void(Draws& draws, std::size_t state, const SampledStep& step)>;

template <class F>
concept EmissionFamily = requires(
    Cpu& cpu, const Job& job, const Model& model, Model& changed, Fields& fields, std::size_t size,
    const Counts& counts, std::span<double> weights, PreparedSequences& sequences, const EmissionData& data,
    double (&scores)[1], FunctionRef<void(double)> append, const WeightedStep& step,
    const DataSummary& summary, const StateUpdate& update, const Seeding& seeding) {
    // 1. The model.
    // Checks its fields, and moves them into a model that has its kind and states. It sets the dimensions.
    F::read(job, fields, changed);
    { F::free_parameters(model) } -> std::same_as<std::size_t>;
    { F::sizes(model) } -> std::same_as<EmissionSizes>;
    // Returns the moments of a state in a dimension. A symbol counts as its position.
    { F::moments(model, size, size) } -> std::same_as<Moments>;

    // 2. Scoring.
    // Works out what the scores of these sequences have in common under all models of the family.
    F::prepare(cpu, model, sequences);
    // Appends one state's column of EmissionData::parameters.
    F::write_parameters(job, model, size, append);
    // Adds to `scores`, which start at 0, the log-likelihood of a step less its shared score, for up to
    // eight states from the given one on. The parameters are padded, so it may compute states that do not
    // exist.
    F::score(data, size, size, scores);

    // 3. Training.
    // Adds a step to the sufficient statistics (the E step).
    F::accumulate(data, size, step);
    // Returns a state's centre in a row of Counts::centres.
    { F::centre(model, size, size) } -> std::same_as<double>;
    // Writes the expected number of steps in which a Gaussian emitted each dimension.
    F::count_steps(model, counts, size, weights);
    // Sets one state's parameters from the statistics (the M step).
    F::update(update);
    // Gives all states the same parameters, and then makes them differ at random.
    F::set_uniform(cpu, summary, changed);
    F::randomise(seeding, changed);

    // 4. Sampling.
    { F::sampler(job, model) } -> std::same_as<Sampler>;
};

// A family without variances inherits the members that concern them from this.
struct WithoutVariances {
    static double centre(const Model& /*model*/, std::size_t /*state*/, std::size_t /*row*/) { return 0; }
    static void count_steps(const Model& /*model*/, const Counts& /*counts*/, std::size_t /*gaussian*/,
                            std::span<double> /*weights*/) {}
};

}  // namespace shoal::hmm
