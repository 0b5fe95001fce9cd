// The Gaussian family with independent dimensions, and what it shares with the full one. Both have `means`,
// and differ in the shape of `covariances`. Their code works on Gaussians rather than states, so that it also
// serves the components of a mixture.
#pragma once

#include "engines/hmm/emissions/columns/column_families.hpp"

namespace shoal::hmm {

struct Gaussian : Marginals {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model);

    // Moments are taken about the current means.
    static double centre(const Model& model, std::size_t state, std::size_t row) {
        return model.means[state * model.components * model.dimensions + row];
    }

    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);
};

// Reads the means and covariances of Gaussians that are arranged in the shape K, or in a mixture K x C. The
// shape of the covariances decides between the diagonal and the full family. In one dimension it is always
// the diagonal one.
void read_gaussians(const Job& job, Fields& fields, const Shape& arrangement, Model& model);

// Each state emits D independent normal numbers. `covariances` holds their variances.
struct DiagonalGaussian : Gaussian, RepeatedColumn<GaussianColumn> {
    // A Gaussian has the rows of a GaussianColumn for each dimension, as many of parameters as of statistics.
    SHOAL_HD static std::size_t rows(std::size_t dimensions) {
        return GaussianColumn::parameter_rows * dimensions;
    }

    static void prepare(Cpu& /*cpu*/, const Model& /*model*/, PreparedSequences& /*sequences*/) {}
    static void write_parameters(const Job& job, const Model& model, std::size_t gaussian,
                                 FunctionRef<void(double)> append);
    static void count_steps(const Model& model, const Counts& counts, std::size_t gaussian,
                            std::span<double> weights);
    static void update(const StateUpdate& update);
};

}  // namespace shoal::hmm
