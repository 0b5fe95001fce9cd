#include "engines/hmm/emissions/gaussian/diagonal_gaussian.hpp"

#include "engines/hmm/emissions/counts.hpp"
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

ColumnCounts counts_of(const Model& model, const Counts& counts, std::size_t gaussian,
                       std::size_t dimension) {
    const GaussianCounts own(model, counts, gaussian, DiagonalGaussian::rows(model.dimensions));
    return {own.sums + DiagonalGaussian::rows(dimension) * own.states, own.states, own.centre(dimension)};
}

void update_variances(const StateUpdate& update, const Pool& pool) {
    Model& model = update.model;
    const std::size_t n = model.dimensions;
    double total_weight = 0;
    double scatter = 0;
    double floor = infinity;
    for (std::size_t g = pool.first_gaussian; g < pool.end_gaussian; ++g) {
        for (std::size_t d = pool.first_dimension; d < pool.end_dimension; ++d) {
            const ColumnCounts own = counts_of(model, update.counts, g, d);
            if (own[0] < negligible_count) continue;
            total_weight += own[0];
            scatter += GaussianColumn::scatter(own);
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
    for (std::size_t i = gaussian * model.dimensions; i < (gaussian + 1) * model.dimensions; ++i)
        GaussianColumn::write_parameters({model.means[i], model.covariances[i]}, append);
}

void DiagonalGaussian::count_steps(const Model& model, const Counts& counts, std::size_t gaussian,
                                   std::span<double> weights) {
    for (std::size_t d = 0; d < weights.size(); ++d) weights[d] = counts_of(model, counts, gaussian, d)[0];
}

void DiagonalGaussian::update(const StateUpdate& update) {
    Model& model = update.model;
    const std::size_t n = model.dimensions;
    const std::size_t tied = tied_gaussians(model);
    const std::size_t pooled_dimensions = model.constraint == Constraint::spherical ? n : 1;
    for (std::size_t g = update.state * model.components; g < (update.state + 1) * model.components; ++g) {
        for (std::size_t d = 0; d < n; ++d) {
            const ColumnCounts own = counts_of(model, update.counts, g, d);
            if (own[0] >= negligible_count) model.means[g * n + d] = GaussianColumn::mean(own);
        }
        for (std::size_t d = 0; d < n && g % tied == 0; d += pooled_dimensions)
            update_variances(update, {g, g + tied, d, d + pooled_dimensions});
    }
}

void DiagonalGaussian::Sampler::draw(Random& random, std::size_t gaussian, const SampledStep& step) {
    Draws draws{random, normal_};
    for (std::size_t d = 0; d < model_.dimensions; ++d) {
        const std::size_t i = gaussian * model_.dimensions + d;
        step.numbers[d] = GaussianColumn::draw(draws, {model_.means[i], model_.covariances[i]});
    }
}

}  // namespace shoal::hmm
