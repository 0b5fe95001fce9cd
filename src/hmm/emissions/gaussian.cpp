#include "hmm/emissions/gaussian.hpp"

#include "core/algorithms.hpp"
#include "hmm/covariance.hpp"
#include "hmm/field_checks.hpp"
#include "hmm/seeding.hpp"
#include "hmm/state_order.hpp"

namespace shoal::hmm {
namespace {

constexpr double symmetry_tolerance = 1e-6;
// No variance falls below this share of the variance of the data.
constexpr double variance_floor_share = 1e-9;

bool has_matrices(const Model& model) {
    return model.family == Family::full_gaussian;
}

// Returns where `covariances` holds the variance that belongs to means[i].
std::size_t variance_position(const Model& model, std::size_t i) {
    return has_matrices(model) ? i * model.dimensions + i % model.dimensions : i;
}

// Also makes each matrix exactly symmetric, by copying its lower triangle.
void check_matrices(const Job& job, Tensor& covariances, std::size_t states, std::size_t n) {
    check_finite(job, "covariances", covariances);
    for (std::size_t state = 0; state < states; ++state) {
        double* matrix = &covariances.values[state * n * n];
        for (std::size_t row = 0; row < n; ++row) {
            job.check_stop();
            for (std::size_t column = 0; column < row; ++column) {
                const double lower = matrix[row * n + column];
                const double scale =
                    std::sqrt(matrix[row * n + row]) * std::sqrt(matrix[column * n + column]);
                if (std::abs(lower - matrix[column * n + row]) > symmetry_tolerance * scale) {
                    reject_model(concat("covariances[", state + 1, "] is not symmetric at [", row + 1, "][",
                                        column + 1, "]"));
                }
                matrix[column * n + row] = lower;
            }
        }
        if (!is_positive_definite(job, matrix, n)) {
            reject_model(concat("covariances[", state + 1, "] is not positive definite"));
        }
    }
}

}  // namespace

void Gaussian::read(const Job& job, Fields& fields, Model& model) {
    Tensor means = take_field(fields.means, "means");
    Tensor covariances = take_field(fields.covariances, "covariances");
    const std::size_t k = model.states;
    const std::size_t d = model.dimensions = dimensions_of("means", means, k);
    const Shape& shape = covariances.shape;
    if (shape != Shape{k, d} && shape != Shape{k, d, d} && (d != 1 || shape != Shape{k})) {
        reject_shape("covariances", covariances,
                     d == 1 ? to_text(k) : concat(k, " x ", d, " or ", k, " x ", d, " x ", d));
    }
    model.family = shape.size() == 3 && d > 1 ? Family::full_gaussian : Family::diagonal_gaussian;
    check_size(model.family, k, d);
    check_finite(job, "means", means);
    if (has_matrices(model)) {
        check_matrices(job, covariances, k, d);
    } else {
        check_values(job, "covariances", covariances, "a positive variance",
                     [](double value) { return value > 0; });
    }
    model.means = std::move(means.values);
    model.covariances = std::move(covariances.values);
}

// Moments are taken about the current means. A mean outside the data is clamped, to stay near the new one.
Vector<double> Gaussian::moment_centres(const Model& model, const DataSummary& data) {
    const std::size_t n = model.dimensions;
    Vector<double> centres(model.means.size());
    for (std::size_t i = 0; i < centres.size(); ++i) {
        centres[i % n * model.states + i / n] =
            std::clamp(model.means[i], data.lowest[i % n], data.highest[i % n]);
    }
    return centres;
}

// A floor above an initial variance would force a worse model, so it is lowered to that variance.
Vector<double> Gaussian::variance_floors(const Model& initial, const DataSummary& data) {
    Vector<double> floors = data.variance;
    for (double& floor : floors) floor *= variance_floor_share;
    for (std::size_t i = 0; i < initial.means.size(); ++i) {
        double& floor = floors[i % initial.dimensions];
        floor = std::min(floor, initial.covariances[variance_position(initial, i)]);
    }
    return floors;
}

void Gaussian::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    const std::size_t n = model.dimensions;
    if (n == 1) model.family = Family::diagonal_gaussian;
    model.means = repeated_mean(cpu, data, model.states);
    model.covariances = filled(cpu, model.means.size() * (has_matrices(model) ? n : 1), 0.0);
    cpu.for_each(model.means.size(), [&](std::size_t i) {
        model.covariances[variance_position(model, i)] = data.variance[i % n];
    });
}

// The states share out the variance of the data.
void Gaussian::randomise(const Seeding& seeding, Model& model) {
    seed_centres(seeding, model.means);
    seeding.cpu.for_each(model.covariances.size(),
                         [&](std::size_t i) { model.covariances[i] /= static_cast<double>(model.states); });
}

std::vector<std::size_t> Gaussian::state_order(Cpu& /*cpu*/, const Model& model) {
    return order_of_rows(model.means, model.states);
}

}  // namespace shoal::hmm
