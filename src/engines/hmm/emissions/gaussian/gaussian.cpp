#include "engines/hmm/emissions/gaussian/gaussian.hpp"

#include "engines/hmm/emissions/columns/column_families.hpp"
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

}  // namespace

void read_gaussians(const Job& job, Fields& fields, const Shape& arrangement, GaussianFamilies families,
                    Model& model) {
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
    model.family = has_matrices ? families.full : families.diagonal;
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
    read_gaussians(job, fields, {model.states}, {Family::diagonal_gaussian, Family::full_gaussian}, model);
}

std::size_t Gaussian::free_parameters(const Model& model) {
    return model.means.size() + free_variances(model);
}

void Gaussian::moments(const Model& model, std::size_t gaussian, const Moments& moments) {
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        moments.means[d] = model.means[gaussian * model.dimensions + d];
        moments.variances[d] = variance_of(model, gaussian, d);
    }
}

double Gaussian::cdf(const Model& model, std::size_t gaussian, std::size_t dimension, double x) {
    return GaussianColumn::cdf(
        {model.means[gaussian * model.dimensions + dimension], variance_of(model, gaussian, dimension)}, x);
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

}  // namespace shoal::hmm
