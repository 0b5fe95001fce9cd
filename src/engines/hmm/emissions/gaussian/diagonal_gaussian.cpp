#include "engines/hmm/emissions/gaussian/diagonal_gaussian.hpp"

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

// The Gaussians and dimensions that have one variance.
struct Pool {
    std::size_t first_gaussian;
    std::size_t end_gaussian;
    std::size_t first_dimension;
    std::size_t end_dimension;
};

void update_variances(const StateUpdate& update, const Pool& pool) {
    Model& model = update.model;
    const std::size_t n = model.dimensions;
    double total_weight = 0;
    double scatter = 0;
    double floor = infinity;
    for (std::size_t g = pool.first_gaussian; g < pool.end_gaussian; ++g) {
        const GaussianCounts own(model, update.counts, g, DiagonalGaussian::rows(n));
        for (std::size_t d = pool.first_dimension; d < pool.end_dimension; ++d) {
            const double weight = own.statistic(3 * d);
            if (weight < negligible_count) continue;
            const double sum = own.statistic(3 * d + 1);
            total_weight += weight;
            const double squares = own.statistic(3 * d + 2);
            scatter += std::max(squares - sum * (sum / weight), least_scatter_share * squares);
            floor = std::min(floor, update.variance_floors[d]);
        }
    }
    if (total_weight == 0) return;
    for (std::size_t g = pool.first_gaussian; g < pool.end_gaussian; ++g) {
        std::fill_n(&model.covariances[g * n + pool.first_dimension],
                    pool.end_dimension - pool.first_dimension, std::max(scatter / total_weight, floor));
    }
}

}  // namespace

void DiagonalGaussian::write_parameters(const Job& /*job*/, const Model& model, std::size_t gaussian,
                                        FunctionRef<void(double)> append) {
    for (std::size_t i = gaussian * model.dimensions; i < (gaussian + 1) * model.dimensions; ++i) {
        append(model.means[i]);
        append(1 / std::sqrt(model.covariances[i]));
        append(-(log_two_pi + std::log(model.covariances[i])) / 2);
    }
}

double DiagonalGaussian::gaussian_weight(const Model& model, const Counts& counts, std::size_t gaussian,
                                         std::size_t dimension) {
    return GaussianCounts(model, counts, gaussian, rows(model.dimensions)).statistic(3 * dimension);
}

void DiagonalGaussian::update(const StateUpdate& update) {
    Model& model = update.model;
    const std::size_t n = model.dimensions;
    const std::size_t tied = tied_gaussians(model);
    const std::size_t pooled_dimensions = model.constraint == Constraint::spherical ? n : 1;
    for (std::size_t g = update.state * model.components; g < (update.state + 1) * model.components; ++g) {
        const GaussianCounts own(model, update.counts, g, rows(n));
        for (std::size_t d = 0; d < n; ++d) {
            const double weight = own.statistic(3 * d);
            if (weight >= negligible_count)
                model.means[g * n + d] = own.centre(d) + own.statistic(3 * d + 1) / weight;
        }
        for (std::size_t d = 0; d < n && g % tied == 0; d += pooled_dimensions)
            update_variances(update, {g, g + tied, d, d + pooled_dimensions});
    }
}

void DiagonalGaussian::Sampler::draw(Random& random, std::size_t gaussian, const SampledStep& step) {
    for (std::size_t d = 0; d < model_.dimensions; ++d) {
        const std::size_t i = gaussian * model_.dimensions + d;
        step.numbers[d] = normal_(random) * std::sqrt(model_.covariances[i]) + model_.means[i];
    }
}

}  // namespace shoal::hmm
