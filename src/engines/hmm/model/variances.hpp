// The variances of a model's Gaussians, whichever family holds them, and the floors below them.
//
// A column counts as a Gaussian here. Its variance is what could shrink to 0: the square of Student's scale,
// the variance of a gamma's positive values, or 1 / concentration. Flags and counts have an infinite one.
#pragma once

#include "engines/hmm/model/data_summary.hpp"
#include "engines/hmm/model/model.hpp"

namespace shoal::hmm {

// No variance falls below this, so that its inverse and its square root stay in range.
inline constexpr double least_variance = 1e-290;
// In a full matrix, each dimension keeps this share of its variance when the others are known. Rounding would
// hide a smaller one.
inline constexpr double least_conditional_share = 1e-11;

// Returns the variance of one dimension of a Gaussian.
double variance_of(const Model& model, std::size_t gaussian, std::size_t dimension);

// Returns the least variance that rounding leaves meaningful there.
double rounding_floor(const Model& model, std::size_t gaussian, std::size_t dimension);

// Gives each Gaussian independent dimensions, with the variances in its row of a matrix. Those that the
// model's constraint makes equal get their mean.
void set_variances(Cpu& cpu, Model& model, Vector<double> variances);

// Returns how many consecutive Gaussians have one covariance.
std::size_t tied_gaussians(const Model& model);

// Counts the variances and covariances that training can choose freely.
std::size_t free_variances(const Model& model);

// Records a constraint in a model. Throws unless the model keeps it.
void constrain(const Job& job, Model& model, Constraint constraint);

// These return the least variance of each dimension, or nothing for a family without variances. The floors
// are far below any variance that is in doubt. They only keep the likelihood of repeated values finite.
Vector<double> floors_from_data(const Model& initial, const DataSummary& data);
Vector<double> floors_from_model(const Model& model);

// Returns the variance that rounding to the data's resolution adds to a dimension.
double resolution_variance(const DataSummary& data, std::size_t dimension);

// Raises the model's variances to the floors, in every direction. There may be no floors, one for each
// dimension, or a row of those for each state.
void raise_variances(Cpu& cpu, Model& model, std::span<const double> floors);

struct WeightedVariance {
    double variance;
    double weight;
};

// Returns the weighted median. It sorts the variances, of which there must be at least one.
double typical_variance(std::span<WeightedVariance> variances);

}  // namespace shoal::hmm
