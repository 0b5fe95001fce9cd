#include "hmm/emissions/diagonal_gaussian.hpp"

#include "hmm/counts.hpp"
#include "hmm/covariance.hpp"

namespace shoal::hmm {

void DiagonalGaussian::write_parameters(const Job& /*job*/, const Model& model, std::size_t state,
                                        FunctionRef<void(double)> append) {
    for (std::size_t i = state * model.dimensions; i < (state + 1) * model.dimensions; ++i) {
        append(model.means[i]);
        append(1 / std::sqrt(model.covariances[i]));
        append(-(log_two_pi + std::log(model.covariances[i])) / 2);
    }
}

void DiagonalGaussian::update(const StateUpdate& update) {
    Model& model = update.model;
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        const double weight = update.statistic(3 * d);
        if (weight < negligible_count) continue;
        const double shift = update.statistic(3 * d + 1) / weight;
        const double variance = update.statistic(3 * d + 2) / weight - shift * shift;
        const std::size_t i = update.state * model.dimensions + d;
        model.means[i] = update.centre(d) + shift;
        model.covariances[i] = std::max(variance, update.variance_floors[d]);
    }
}

void DiagonalGaussian::Sampler::draw(Random& random, std::size_t state, const SampledStep& step) {
    for (std::size_t d = 0; d < model_.dimensions; ++d) {
        const std::size_t i = state * model_.dimensions + d;
        step.numbers[d] = normal_(random) * std::sqrt(model_.covariances[i]) + model_.means[i];
    }
}

}  // namespace shoal::hmm
