#include "engines/hmm/emissions/gaussian/gaussian.hpp"

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/fields.hpp"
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

void read_gaussians(const Job& job, Fields& fields, const Shape& arrangement, Model& model) {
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
    model.family = has_matrices ? Family::full_gaussian : Family::diagonal_gaussian;
    if (arrangement.size() > 1) model.family = has_matrices ? Family::full_mixture : Family::diagonal_mixture;
    check_size(model.family, model.sizes());
    check_finite(job, "means", means);
    if (has_matrices) {
        check_matrices(job, covariances, arrangement, d);
    } else {
        check_variances(job, "covariances", covariances);
    }
    model.means = std::move(means.values);
    model.covariances = std::move(covariances.values);
}

void Gaussian::read(const Job& job, Fields& fields, Model& model) {
    read_gaussians(job, fields, {model.states}, model);
}

std::size_t Gaussian::free_parameters(const Model& model) {
    return model.means.size() + free_variances(model);
}

void Gaussian::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    model.means = repeated_row(cpu, data.mean, model.gaussians());
    set_variances(cpu, model, repeated_row(cpu, data.variance, model.gaussians()));
}

void Gaussian::randomise(const Seeding& seeding, Model& model) {
    SeededGaussians seeded = seed_gaussians(seeding, model.gaussians());
    model.means = std::move(seeded.means);
    set_variances(seeding.cpu, model, std::move(seeded.variances));
}

void DiagonalGaussian::write_parameters(const Job& /*job*/, const Model& model, std::size_t gaussian,
                                        FunctionRef<void(double)> append) {
    for (std::size_t i = gaussian * model.dimensions; i < (gaussian + 1) * model.dimensions; ++i)
        law_of(ColumnFamily::gaussian).write_parameters({model.means[i], model.covariances[i]}, append);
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
