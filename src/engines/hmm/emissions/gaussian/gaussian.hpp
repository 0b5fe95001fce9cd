// What the two Gaussian families share. Both have `means`, and differ in the shape of `covariances`.
// Their code works on Gaussians rather than states, so that it also serves the components of a mixture.
#pragma once

#include "engines/hmm/emissions/family.hpp"

namespace shoal::hmm {

struct Gaussian {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model);
    static void moments(const Model& model, std::size_t gaussian, const Moments& moments);
    static double cdf(const Model& model, std::size_t gaussian, std::size_t dimension, double x);

    // Moments are taken about the current means.
    static std::size_t centre_rows(const Model& model) { return model.components * model.dimensions; }
    static double centre(const Model& model, std::size_t state, std::size_t row) {
        return model.means[state * centre_rows(model) + row];
    }

    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);
};

// The two families of one kind. The shape of the covariances decides between them, and in one dimension it is
// always the diagonal one.
struct GaussianFamilies {
    Family diagonal;
    Family full;
};

// Reads the means and covariances of Gaussians that are arranged in the shape K or K x C.
void read_gaussians(const Job& job, Fields& fields, const Shape& arrangement, GaussianFamilies families,
                    Model& model);

}  // namespace shoal::hmm
