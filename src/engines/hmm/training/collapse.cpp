#include "engines/hmm/training/collapse.hpp"

#include "engines/hmm/emissions/gaussian/autoregressive.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

// A Gaussian with less weight explains no step, and does no harm.
constexpr double least_weight = 0.1;
// Below this share of a broad Gaussian's variance, values differ only by the rounding of whatever computed
// them.
constexpr double rounding_share = 1e-20;
// A Gaussian is broad enough for that comparison if it has this share of the steps.
constexpr double least_broad_share = 0.05;
// Among many steps, a few always lie close together by chance.
constexpr double few_steps = 12;
constexpr double narrow_share = 0.01;
// These distances are in standard deviations. One extreme value may well be real, such as a crash in prices,
// so it must lie further out than a value that repeats.
constexpr double far_for_one_step = 50;
constexpr double far_for_repeats = 10;
constexpr double least_repeats = 2.5;

// Returns the variance of each Gaussian in each dimension, given the dimensions before it.
Vector<double> conditional_variances(const Job& job, const Model& model) {
    const std::size_t n = model.dimensions;
    const bool has_matrices = traits_of(model.family).variance_form == VarianceForm::matrix;
    Vector<double> variances(model.gaussians() * n);
    for (std::size_t g = 0; g < model.gaussians(); ++g) {
        job.check_stop();
        const Vector<double> factor =
            has_matrices ? cholesky_factor(job, &model.covariances[g * n * n], n) : Vector<double>();
        for (std::size_t d = 0; d < n; ++d)
            variances[g * n + d] = has_matrices ? square(factor[d * (d + 3) / 2]) : variance_of(model, g, d);
    }
    return variances;
}

// The variances of one dimension, with which each of them is compared.
struct UsualVariances {
    explicit UsualVariances(std::span<WeightedVariance> all) : typical(typical_variance(all)) {
        double steps = 0;
        for (const WeightedVariance& each : all) steps += each.weight;
        for (const auto& [variance, weight] : all) {
            if (weight >= least_broad_share * steps) broad = std::max(broad, variance);
        }
    }

    double typical;
    double broad = 0;
};

// Returns how many standard deviations of `other` lie between the two means, in the dimension where that is
// most.
double distance(const Model& model, std::size_t gaussian, std::size_t other) {
    const auto mean = [&](std::size_t g, std::size_t d) {
        return model.lags > 0 ? Autoregressive::centre(model, g, d) : model.means[g * model.dimensions + d];
    };
    double most = 0;
    for (std::size_t d = 0; d < model.dimensions; ++d)
        most = std::max(
            most, std::abs(mean(gaussian, d) - mean(other, d)) / std::sqrt(variance_of(model, other, d)));
    return most;
}

}  // namespace

Collapse find_collapse(const Job& job, const Model& model, std::span<const double> weights,
                       std::span<const double> floors, double min_variance) {
    constexpr double near = 100;  // A variance within this factor of a floor has reached it.
    const std::size_t n = model.dimensions;
    const std::size_t gaussians = model.gaussians();
    const Vector<double> variances = conditional_variances(job, model);
    Vector<std::size_t> shrunk(gaussians, 0);
    Vector<WeightedVariance> column(gaussians);
    for (std::size_t d = 0; d < n; ++d) {
        job.check_stop();
        for (std::size_t g = 0; g < gaussians; ++g) column[g] = {variances[g * n + d], weights[g * n + d]};
        const UsualVariances usual(column);
        for (std::size_t g = 0; g < gaussians; ++g) {
            const double variance = variances[g * n + d];
            const double weight = weights[g * n + d];
            const double floor = std::max(floors[d], least_conditional_share * variance_of(model, g, d));
            const bool is_on_repeats = variance <= std::max(near * floor, rounding_share * usual.broad);
            // The user has called min_variance plausible, however few steps have it.
            const bool is_on_few =
                weight < few_steps && variance < narrow_share * usual.typical && variance > 2 * min_variance;
            if (weight >= least_weight && (is_on_repeats || is_on_few)) ++shrunk[g];
        }
    }

    const auto weight_of = [&](std::size_t g) { return std::ranges::max(weights.subspan(g * n, n)); };
    const auto is_sound = [&](std::size_t g) { return shrunk[g] == 0 && weight_of(g) >= least_weight; };
    const auto is_far_from_the_rest = [&](std::size_t g) {
        double nearest = infinity;
        for (std::size_t other = 0; other < gaussians; ++other) {
            job.check_stop();
            if (is_sound(other)) nearest = std::min(nearest, distance(model, g, other));
        }
        return nearest < infinity &&
               nearest > (weight_of(g) < least_repeats ? far_for_one_step : far_for_repeats);
    };
    Collapse collapse;
    bool has_repeats = false;
    for (std::size_t g = 0; g < gaussians; ++g) {
        if (shrunk[g] == 0 || is_far_from_the_rest(g)) continue;
        collapse.variances += shrunk[g];
        has_repeats |= weight_of(g) >= least_repeats;
    }
    for (std::size_t g = 0; g < gaussians && collapse.variances > 0 && !has_repeats; ++g) {
        if (!is_sound(g)) continue;
        collapse.sound_floors.resize(n, infinity);
        for (std::size_t d = 0; d < n; ++d)
            collapse.sound_floors[d] = std::min(collapse.sound_floors[d], variances[g * n + d]);
    }
    return collapse;
}

}  // namespace shoal::hmm
