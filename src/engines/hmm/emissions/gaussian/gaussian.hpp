// The Gaussian family with independent dimensions, and what it shares with the full one. Both have `means`,
// and differ in the shape of `covariances`. Their code works on Gaussians rather than states, so that it also
// serves the components of a mixture.
#pragma once

#include "engines/hmm/emissions/columns/column_families.hpp"

namespace shoal::hmm {

struct Gaussian : Marginals {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model);
    // These two mix the components of a state.
    static Moments moments(const Model& model, std::size_t state, std::size_t dimension);
    static double cdf(const Model& model, std::size_t state, std::size_t dimension, double x);

    // Moments are taken about the current means.
    static double centre(const Model& model, std::size_t state, std::size_t row) {
        return model.means[state * model.components * model.dimensions + row];
    }

    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);
};

// Each state emits D independent normal numbers. `covariances` holds their variances.
struct DiagonalGaussian : Gaussian, RepeatedColumn<GaussianColumn> {
    // A Gaussian has the rows of a GaussianColumn for each dimension, as many of parameters as of statistics.
    SHOAL_HD static std::size_t rows(std::size_t dimensions) {
        return GaussianColumn::parameter_rows * dimensions;
    }

    static void count_steps(const Model& model, const Counts& counts, std::size_t gaussian,
                            std::span<double> weights);
    static void update(const StateUpdate& update);
};

}  // namespace shoal::hmm
