#include "engines/hmm/emissions/gaussian/full_gaussian.hpp"

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

// Gives the Gaussians from `first` up to `end` the covariance that they have together.
void update_covariances(const StateUpdate& update, std::size_t first, std::size_t end) {
    Model& model = update.model;
    const std::size_t n = model.dimensions;
    Vector<double> covariance(n * n, 0);
    double total_weight = 0;
    for (std::size_t g = first; g < end; ++g) {
        update.job.check_stop();
        const GaussianCounts own(model, update.counts, g, FullGaussian::rows(n));
        if (own.statistic(0) < negligible_count) continue;
        total_weight += own.statistic(0);
        FullGaussian::add_scatter(own, n, covariance.data());
    }
    if (total_weight == 0) return;
    for (double& value : covariance) value /= total_weight;
    Vector<double> floors(n);
    for (std::size_t d = 0; d < n; ++d)
        floors[d] = std::max(update.variance_floors[d], least_conditional_share * covariance[d * n + d]);
    floor_covariance(update.job, covariance.data(), floors);
    // Rounding can leave even the floored matrix singular. The old one is then kept.
    if (!is_positive_definite(update.job, covariance.data(), n)) return;
    for (std::size_t g = first; g < end; ++g) std::ranges::copy(covariance, &model.covariances[g * n * n]);
}

}  // namespace

void FullGaussian::prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences) {
    sequences.gaps = Gaps(cpu, sequences, model.dimensions);
}

void FullGaussian::write_parameters(const Job& job, const Model& model, std::size_t gaussian,
                                    FunctionRef<void(double)> append) {
    const std::size_t n = model.dimensions;
    const Whitening whitening = whiten(job, &model.covariances[gaussian * n * n], n);
    append(whitening.log_peak);
    for (std::size_t d = 0; d < n; ++d) append(model.means[gaussian * n + d]);
    for (const double value : whitening.triangle) append(value);
}

void FullGaussian::add_scatter(const GaussianCounts& counts, std::size_t dimensions, double* matrix) {
    for (std::size_t d = 0, row = 1 + dimensions; d < dimensions; ++d) {
        const double shift = counts.statistic(1 + d) / counts.statistic(0);
        for (std::size_t e = 0; e < d; ++e) {
            matrix[d * dimensions + e] += counts.statistic(row++) - shift * counts.statistic(1 + e);
            matrix[e * dimensions + d] = matrix[d * dimensions + e];
        }
        const double squares = counts.statistic(row++);
        matrix[d * dimensions + d] +=
            std::max(squares - shift * counts.statistic(1 + d), least_scatter_share * squares);
    }
}

void FullGaussian::count_steps(const Model& model, const Counts& counts, std::size_t gaussian,
                               std::span<double> weights) {
    std::ranges::fill(weights, GaussianCounts(model, counts, gaussian, rows(model.dimensions)).statistic(0));
}

void FullGaussian::update(const StateUpdate& update) {
    Model& model = update.model;
    const std::size_t n = model.dimensions;
    const std::size_t tied = tied_gaussians(model);
    for (std::size_t g = update.state * model.components; g < (update.state + 1) * model.components; ++g) {
        const GaussianCounts own(model, update.counts, g, rows(n));
        const double weight = own.statistic(0);
        for (std::size_t d = 0; d < n && weight >= negligible_count; ++d)
            model.means[g * n + d] = own.centre(d) + own.statistic(1 + d) / weight;
        if (g % tied == 0) update_covariances(update, g, g + tied);
    }
}

// A Gaussian's Cholesky factor is computed at its first visit.
Sampler FullGaussian::sampler(const Job& job, const Model& model) {
    std::vector<Vector<double>> factors(model.gaussians());
    return [&job, &model, factors](Draws& draws, std::size_t g, const SampledStep& step) mutable {
        const std::size_t n = model.dimensions;
        if (factors[g].empty()) factors[g] = cholesky_factor(job, &model.covariances[g * n * n], n);
        for (double& z : step.numbers) z = draws.normal(draws.random);
        multiply_in_place(factors[g], step.numbers);
        for (std::size_t d = 0; d < n; ++d) step.numbers[d] += model.means[g * n + d];
    };
}

}  // namespace shoal::hmm
