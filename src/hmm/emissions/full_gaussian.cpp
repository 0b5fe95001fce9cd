#include "hmm/emissions/full_gaussian.hpp"

#include "hmm/counts.hpp"
#include "hmm/covariance.hpp"
#include "hmm/prepared_sequences.hpp"

namespace shoal::hmm {

void FullGaussian::prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences) {
    sequences.gaps = Gaps(cpu, sequences, model.dimensions);
}

void FullGaussian::write_parameters(const Job& job, const Model& model, std::size_t state,
                                    FunctionRef<void(double)> append) {
    const std::size_t n = model.dimensions;
    const Whitening whitening = whiten(job, &model.covariances[state * n * n], n);
    append(whitening.log_peak);
    for (std::size_t d = 0; d < n; ++d) append(model.means[state * n + d]);
    for (const double value : whitening.triangle) append(value);
}

void FullGaussian::update(const StateUpdate& update) {
    Model& model = update.model;
    const std::size_t n = model.dimensions;
    const double weight = update.statistic(0);
    if (weight < negligible_count) return;
    const auto moment = [&](std::size_t row) { return update.statistic(1 + row) / weight; };
    Vector<double> covariance(n * n);
    for (std::size_t d = 0, row = n; d < n; ++d) {
        model.means[update.state * n + d] = update.centre(d) + moment(d);
        for (std::size_t e = 0; e <= d; ++e) {
            covariance[d * n + e] = covariance[e * n + d] = moment(row++) - moment(d) * moment(e);
        }
    }
    floor_covariance(update.job, covariance.data(), update.variance_floors);
    // Rounding can leave even the floored matrix singular. The state then keeps its old one.
    if (is_positive_definite(update.job, covariance.data(), n))
        std::ranges::copy(covariance, &model.covariances[update.state * n * n]);
}

void FullGaussian::Sampler::draw(Random& random, std::size_t state, const SampledStep& step) {
    const std::size_t n = model_.dimensions;
    Vector<double>& factor = factors_[state];
    if (factor.empty()) factor = cholesky_factor(job_, &model_.covariances[state * n * n], n);
    for (double& z : step.numbers) z = normal_(random);
    multiply_in_place(factor, step.numbers);
    for (std::size_t d = 0; d < n; ++d) step.numbers[d] += model_.means[state * n + d];
}

}  // namespace shoal::hmm
