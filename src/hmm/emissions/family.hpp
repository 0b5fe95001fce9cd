// What the engine asks of an emission family, and the types through which it asks.
//
// A family is a struct of static members that satisfies EmissionFamily. Its header has the code that runs for
// every step on either device, and its .cpp file has the rest, which runs on the host.
//
// The devices see a family's parameters and its sufficient statistics as matrices with one column for each
// state, so that neighbouring threads touch neighbouring numbers. Each family chooses what the rows are.
// Scores use no function of the math library, because its last bit would differ between devices.
#pragma once

#include <concepts>
#include <random>

#include "core/cpu.hpp"
#include "hmm/model.hpp"
#include "hmm/sequences.hpp"

namespace shoal::hmm {

struct DataSummary;
struct PreparedSequences;
struct Seeding;
struct StateUpdate;

using Random = std::mt19937_64;

// The shape of one of a family's arrays, as users write it.
struct ArrayShape {
    std::string_view name;  // one of tensor_fields
    Shape shape;
};

// Returns the shape of an array with one number for each state and dimension.
inline Shape per_dimension(std::size_t states, std::size_t dimensions) {
    return dimensions == 1 ? Shape{states} : Shape{states, dimensions};
}

// The observations and the model's emissions, in the memory of the device that scores them.
struct EmissionData {
    Family family;
    std::size_t states;
    std::size_t dimensions;
    const double* parameters;
    const std::int32_t* codes;
    const double* numbers;
    // These are null if the sequences have none. PreparedSequences describes them.
    const double* shared_scores;
    const Index* gap_of_step;
    const double* gap_scores;  // one row of all states for each gap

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

// Adds one step to the sufficient statistics of the states in [begin, end).
struct WeightedStep {
    const double* weights;  // each state's posterior probability at this step
    std::size_t begin;
    std::size_t end;
    std::size_t states;
    double* sums;
    const double* centres;  // Counts describes these two
    double* gap_weights;

    // Adds value(state) times the state's weight to a row of the statistics.
    template <class Value>
    SHOAL_HD void add(std::size_t row, Value value) const {
        for (std::size_t j = begin; j < end; ++j) sums[row * states + j] += weights[j] * value(j);
    }
    SHOAL_HD void add_weight(std::size_t row) const {
        add(row, [](std::size_t /*j*/) { return 1.0; });
    }
    SHOAL_HD double centred(const double* x, std::size_t dimension, std::size_t state) const {
        return x[dimension] - centres[dimension * states + state];
    }
};

// Where a sampler writes one step. It fills whichever of the two its family emits.
struct SampledStep {
    std::int32_t& code;
    std::span<double> numbers;
};

template <class F>
concept EmissionFamily =
    requires(Cpu& cpu, const Job& job, const Model& model, Model& changed, Fields& fields, std::size_t size,
             PreparedSequences& sequences, const EmissionData& data, double (&scores)[1],
             FunctionRef<void(double)> append, const WeightedStep& step, const DataSummary& summary,
             const StateUpdate& update, const Seeding& seeding, typename F::Sampler sampler, Random& random,
             const SampledStep& sampled) {
        // 1. The model.
        // Users know the family by its kind, which several families may share.
        { F::kind } -> std::convertible_to<std::string_view>;
        { F::observations } -> std::convertible_to<ObservationKind>;
        // Lists the family's arrays for a number of states and of symbols or dimensions.
        { F::arrays(size, size) } -> std::same_as<std::vector<ArrayShape>>;
        // Checks its fields, and moves them into a model that has its states. It sets the family and
        // dimensions.
        F::read(job, fields, changed);

        // 2. Scoring.
        // Works out what the scores of these sequences have in common under all models of the family.
        F::prepare(cpu, model, sequences);
        // Counts the rows of EmissionData::parameters, and appends one state's column of them.
        { F::parameter_rows(model) } -> std::same_as<std::size_t>;
        F::write_parameters(job, model, size, append);
        // Adds to `scores`, which start at 0, the log-likelihood of a step less its shared score, for up to
        // eight states from the given one on. The parameters are padded, so it may compute states that do not
        // exist.
        F::score(data, size, size, scores);
        // Estimates the multiply-adds that scoring one step in one state takes, apart from the exponential.
        { F::score_work(model) } -> std::same_as<double>;

        // 3. Training.
        // Counts the rows of the sufficient statistics, and adds a step to them (the E step).
        { F::statistic_rows(model) } -> std::same_as<std::size_t>;
        F::accumulate(data, size, step);
        // Returns Counts::centres, and the least variance of each dimension. Both are empty if it has no
        // variances.
        { F::moment_centres(model, summary) } -> std::same_as<Vector<double>>;
        { F::variance_floors(model, summary) } -> std::same_as<Vector<double>>;
        // Sets one state's parameters from the statistics (the M step).
        F::update(update);
        // Gives all states the same parameters, and then makes them differ at random.
        F::set_uniform(cpu, summary, changed);
        F::randomise(seeding, changed);
        // Returns the states in order of their mean emission.
        { F::state_order(cpu, model) } -> std::same_as<std::vector<std::size_t>>;

        // 4. Sampling.
        requires std::constructible_from<typename F::Sampler, const Job&, const Model&>;
        sampler.draw(random, size, sampled);
    };

// A family without variances inherits the members that concern them from this.
struct WithoutVariances {
    static Vector<double> moment_centres(const Model& /*model*/, const DataSummary& /*data*/) { return {}; }
    static Vector<double> variance_floors(const Model& /*initial*/, const DataSummary& /*data*/) {
        return {};
    }
};

}  // namespace shoal::hmm
