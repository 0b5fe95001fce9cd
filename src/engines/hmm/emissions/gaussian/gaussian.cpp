#include "engines/hmm/emissions/gaussian/gaussian.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

constexpr double symmetry_tolerance = 1e-6;

// Also makes each matrix exactly symmetric, by copying its lower triangle.
void check_matrices(const Job& job, Tensor& covariances, const Shape& arrangement, std::size_t n) {
    check_finite(job, "covariances", covariances);
    for (std::size_t g = 0; g < element_count(arrangement); ++g) {
        const auto reject = [&](std::string_view why) {
            reject_model(concat("covariances", subscripts_text(arrangement, g), " is not ", why));
        };
        double* matrix = &covariances.values[g * n * n];
        for (std::size_t row = 0; row < n; ++row) {
            job.check_stop();
            for (std::size_t column = 0; column < row; ++column) {
                const double lower = matrix[row * n + column];
                const double scale =
                    std::sqrt(matrix[row * n + row]) * std::sqrt(matrix[column * n + column]);
                if (std::abs(lower - matrix[column * n + row]) > symmetry_tolerance * scale)
                    reject(concat("symmetric at [", row + 1, "][", column + 1, "]"));
                matrix[column * n + row] = lower;
            }
        }
        if (!is_positive_definite(job, matrix, n)) reject("positive definite");
    }
}

// The Gaussians and dimensions that have one variance.
struct VariancePool {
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

void update_variances(const StateUpdate& update, const VariancePool& pool) {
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

// The Gaussians are arranged in the shape K, or in a mixture K x C. The shape of the covariances decides
// between the diagonal and the full family. In one dimension it is always the diagonal one.
void Gaussian::read(const Job& job, Fields& fields, Model& model) {
    Shape arrangement{model.states};
    std::optional<Tensor> weights;
    if (is_mixture(model.family)) {
        weights = take_field(fields.weights, "weights");
        arrangement = weights->shape;
        if (arrangement.size() != 2 || arrangement[0] != model.states || weights->values.empty())
            reject_shape("weights", *weights, concat(model.states, " x C, for C components"));
        model.components = arrangement[1];
    }
    Tensor means = take_field(fields.means, "means");
    Tensor covariances = take_field(fields.covariances, "covariances");
    const std::size_t d = model.dimensions = dimensions_of("means", means, arrangement);
    const Shape vectors = extended(arrangement, d);
    const Shape matrices = extended(vectors, d);
    const Shape& shape = covariances.shape;
    if (shape != vectors && shape != matrices && (d != 1 || shape != arrangement)) {
        reject_shape(
            "covariances", covariances,
            d == 1 ? shape_text(arrangement) : concat(shape_text(vectors), " or ", shape_text(matrices)));
    }
    const bool has_matrices = shape == matrices && d > 1;
    if (has_matrices) model.family = weights ? Family::full_mixture : Family::full_gaussian;
    check_size(model.family, model.sizes());
    check_finite(job, "means", means);
    if (has_matrices) {
        check_matrices(job, covariances, arrangement, d);
    } else {
        check_variances(job, "covariances", covariances);
    }
    model.means = std::move(means.values);
    model.covariances = std::move(covariances.values);
    if (weights) model.weights = checked_distributions(job, "weights", std::move(*weights));
}

std::size_t Gaussian::free_parameters(const Model& model) {
    return model.gaussians() - model.states + model.means.size() + free_variances(model);
}

Moments Gaussian::moments(const Model& model, std::size_t state, std::size_t dimension) {
    const std::size_t first = state * model.components;
    const auto mean_of = [&](std::size_t g) { return model.means[g * model.dimensions + dimension]; };
    Moments sums{0, 0};
    for (std::size_t g = first; g < first + model.components; ++g)
        sums.mean += model.weight_of(g) * mean_of(g);
    for (std::size_t g = first; g < first + model.components; ++g)
        sums.variance +=
            model.weight_of(g) * (variance_of(model, g, dimension) + square(mean_of(g) - sums.mean));
    return sums;
}

double Gaussian::cdf(const Model& model, std::size_t state, std::size_t dimension, double x) {
    double sum = 0;
    for (std::size_t g = state * model.components; g < (state + 1) * model.components; ++g)
        sum += model.weight_of(g) * Marginals::cdf(model, g, dimension, x);
    return sum;
}

void Gaussian::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    if (is_mixture(model.family))
        model.weights = filled(cpu, model.gaussians(), 1 / static_cast<double>(model.components));
    model.means = repeated_row(cpu, data.mean, model.gaussians());
    set_variances(cpu, model, repeated_row(cpu, data.variance, model.gaussians()));
}

void Gaussian::randomise(const Seeding& seeding, Model& model) {
    SeededGaussians seeded = seed_gaussians(seeding, model.gaussians());
    // In half of the attempts, each state of a mixture gets Gaussians that are neighbours.
    if (is_mixture(model.family) && seeding.attempt % 4 < 2) {
        const std::vector<std::size_t> order = order_of_rows(seeded.means, model.gaussians());
        reorder_rows(seeding.cpu, seeded.means, order);
        reorder_rows(seeding.cpu, seeded.variances, order);
    }
    model.means = std::move(seeded.means);
    set_variances(seeding.cpu, model, std::move(seeded.variances));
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

}  // namespace shoal::hmm
