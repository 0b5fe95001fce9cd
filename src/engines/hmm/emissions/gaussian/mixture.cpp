#include "engines/hmm/emissions/gaussian/mixture.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/model/fields.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {

void MixtureBase::read(const Job& job, Fields& fields, Model& model) {
    Tensor weights = take_field(fields.weights, "weights");
    if (weights.shape.size() != 2 || weights.shape[0] != model.states || weights.values.empty())
        reject_shape("weights", weights, concat(model.states, " x C, for C components"));
    model.components = weights.shape[1];
    read_gaussians(job, fields, weights.shape, model);
    model.weights = checked_distributions(job, "weights", std::move(weights));
}

std::size_t MixtureBase::free_parameters(const Model& model) {
    return model.gaussians() - model.states + Gaussian::free_parameters(model);
}

void MixtureBase::moments(const Model& model, std::size_t state, const Moments& moments) {
    const std::size_t n = model.dimensions;
    const std::size_t first = state * model.components;
    for (std::size_t d = 0; d < n; ++d) {
        double mean = 0;
        double variance = 0;
        for (std::size_t g = first; g < first + model.components; ++g)
            mean += model.weights[g] * model.means[g * n + d];
        for (std::size_t g = first; g < first + model.components; ++g)
            variance += model.weights[g] * (variance_of(model, g, d) + square(model.means[g * n + d] - mean));
        moments.means[d] = mean;
        moments.variances[d] = variance;
    }
}

double MixtureBase::cdf(const Model& model, std::size_t state, std::size_t dimension, double x) {
    double sum = 0;
    for (std::size_t g = state * model.components; g < (state + 1) * model.components; ++g)
        sum += model.weights[g] * Gaussian::cdf(model, g, dimension, x);
    return sum;
}

void MixtureBase::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    model.weights = filled(cpu, model.gaussians(), 1 / static_cast<double>(model.components));
    Gaussian::set_uniform(cpu, data, model);
}

// In half of the attempts, each state gets Gaussians that are neighbours. In the others it gets any.
void MixtureBase::randomise(const Seeding& seeding, Model& model) {
    SeededGaussians seeded = seed_gaussians(seeding, model.gaussians());
    if (seeding.attempt % 4 < 2) {
        const std::vector<std::size_t> order = order_of_rows(seeded.means, model.gaussians());
        reorder_rows(seeding.cpu, seeded.means, order);
        reorder_rows(seeding.cpu, seeded.variances, order);
    }
    model.means = std::move(seeded.means);
    set_variances(seeding.cpu, model, std::move(seeded.variances));
}

}  // namespace shoal::hmm
