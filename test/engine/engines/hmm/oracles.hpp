// Slow, plain answers that share no code with the engine, and random problems to ask them about.
#pragma once

#include <random>
#include <vector>

#include "engines/hmm/formats/formats.hpp"
#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm::oracle {

using Random = std::mt19937_64;
using Matrix = std::vector<std::vector<double>>;

inline constexpr Family families[] = {
    Family::categorical, Family::diagonal_gaussian, Family::full_gaussian, Family::poisson,
    Family::scores,      Family::diagonal_mixture,  Family::full_mixture,  Family::autoregressive,
    Family::columns};

// `density` is the share of transitions that are not zero.
Model random_model(Random& random, Family family, std::size_t states, double density = 1);

// Drawn from the model, with that share of symbols and numbers missing.
SequenceStore random_sequences(Random& random, const Model& model, const std::vector<std::size_t>& lengths,
                               double missing = 0.1);

// Returns the log density of a step in one Gaussian, times its weight if it is a component.
double log_gaussian(const Model& model, const double* x, std::size_t gaussian);

double log_column(ColumnFamily family, const ColumnParameters& p, double x);

// Returns the numbers before a step, the latest first, or nothing if one is missing.
std::vector<double> lags_of(const Model& model, const Sequences& sequences, std::size_t sequence,
                            std::size_t step);

// By step and state.
Matrix log_emissions(const Model& model, const Sequences& sequences, std::size_t sequence);

struct Expected {
    double log_likelihood = 0;
    std::vector<std::int32_t> path;
    Matrix filtered;
    Matrix posterior;
    Matrix transition_counts;
    std::vector<double> step_scores{};
};

// The textbook recurrences, in logarithms.
Expected by_recurrence(const Model& model, const Matrix& emissions);

// From every path, one by one. Leaves out `filtered` and `step_scores`.
Expected by_enumeration(const Model& model, const Matrix& emissions);

}  // namespace shoal::hmm::oracle
