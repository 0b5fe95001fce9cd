#include "engines/hmm/training/collapse.hpp"

#include <numbers>
#include <ranges>

#include "engines/hmm/emissions/families.hpp"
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
// Equal values are a regime if they make up the first share of the steps, or the second and mostly follow
// each other. Unchanged prices are neither.
constexpr double common_share = 1.0 / 3;
constexpr double lasting_share = 0.1;
constexpr double lasting_probability = 0.75;
// A variance within this factor of a default floor has reached it.
constexpr double near = 100;
// Twins differ by less than this share of a standard deviation, or of a variance.
constexpr double twin_difference = 0.1;

// Returns the variance of each Gaussian in each dimension, given the dimensions before it.
Vector<double> conditional_variances(const Job& job, const Model& model) {
    const std::size_t n = model.dimensions;
    const bool has_matrices = model.has_matrices();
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

// What the dimensions of one Gaussian have shown.
struct Finding {
    std::size_t shrunk = 0;
    bool holds_regime = false;
    bool is_floored = false;
};

// The variances of one dimension, with which each of them is compared.
struct UsualVariances {
    explicit UsualVariances(std::span<WeightedVariance> all) : typical(typical_variance(all)) {
        for (const WeightedVariance& each : all) steps += each.weight;
        for (const auto& [variance, weight] : all) {
            if (weight > 0 && weight >= least_broad_share * steps) broad = std::max(broad, variance);
        }
    }

    double typical;
    double steps = 0;
    double broad = 0;
};

double mean_of(const Model& model, std::size_t gaussian, std::size_t dimension) {
    return with_family(model.family, [&]<class F>(F) {
        return F::centre(model, gaussian / model.components,
                         gaussian % model.components * model.dimensions + dimension);
    });
}

// Returns how many standard deviations of `other` lie between the two means, in the dimension where that is
// most.
double distance(const Model& model, std::size_t gaussian, std::size_t other) {
    double most = 0;
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        const double gap = mean_of(model, gaussian, d) - mean_of(model, other, d);
        const bool is_angle = model.family_of(d) == ColumnFamily::von_mises;
        most = std::max(most, std::abs(is_angle ? std::remainder(gap, 2 * std::numbers::pi) : gap) /
                                  std::sqrt(variance_of(model, other, d)));
    }
    return most;
}

double steps_in(const Model& model, std::span<const double> weights, std::size_t dimension) {
    double steps = 0;
    for (std::size_t i = dimension; i < weights.size(); i += model.dimensions) steps += weights[i];
    return steps;
}

bool is_regime(const Model& model, std::size_t gaussian, std::size_t dimension, double weight, double steps) {
    // With v degrees, Student's scale shrinks to 0 as soon as v / (v + 1) of a state's values are equal.
    if (model.family_of(dimension) == ColumnFamily::student_t)
        weight /= 1 + 1 / model.columns[gaussian * model.dimensions + dimension][2];
    const std::size_t state = gaussian / model.components;
    const double staying = model.transition[state * model.states + state] * model.weight_of(gaussian);
    return weight >= least_repeats &&
           weight >=
               steps * (staying >= lasting_probability && weight >= few_steps ? lasting_share : common_share);
}

bool are_close(double a, double b, double scale) {
    return a == b || std::abs(a - b) < twin_difference * scale;
}

bool are_alike_gaussians(const Model& model, std::size_t g, std::size_t h) {
    const std::size_t n = model.dimensions;
    if (!are_close(model.weight_of(g), model.weight_of(h), 1)) return false;
    for (std::size_t d = 0; d < n; ++d) {
        const double variance = variance_of(model, g, d);
        if (!are_close(variance, variance_of(model, h, d), variance)) return false;
        for (std::size_t e = 0; e < d && model.has_matrices(); ++e) {
            if (!are_close(model.covariances[(g * n + d) * n + e], model.covariances[(h * n + d) * n + e],
                           std::sqrt(variance) * std::sqrt(variance_of(model, g, e))))
                return false;
        }
    }
    for (std::size_t lag = 0; lag < model.lags; ++lag) {
        if (!are_close(model.coefficients[g * model.lags + lag], model.coefficients[h * model.lags + lag], 1))
            return false;
    }
    return distance(model, g, h) < twin_difference;
}

bool are_twins(const Job& job, const Model& model, const StateMoments& moments, std::size_t i,
               std::size_t j) {
    const std::size_t k = model.states;
    const std::size_t c = model.components;
    for (std::size_t d = 0, n = model.dimensions; d < n; ++d) {
        if (!are_close(moments.means[i * n + d], moments.means[j * n + d],
                       std::sqrt(moments.variances[i * n + d])))
            return false;
    }
    for (std::size_t g = i * c; g < (i + 1) * c; ++g) {
        job.check_stop();
        if (std::ranges::none_of(std::views::iota(j * c, (j + 1) * c),
                                 [&](std::size_t h) { return are_alike_gaussians(model, g, h); }))
            return false;
    }
    // A pattern such as A A B needs two states that emit alike.
    double different = 0;
    for (std::size_t to = 0; to < k; ++to)
        different +=
            to == i || to == j ? 0 : std::abs(model.transition[i * k + to] - model.transition[j * k + to]);
    return different < 1 - twin_difference;
}

}  // namespace

bool is_at_floor(const Model& model, std::size_t gaussian, std::size_t dimension, double floor) {
    return variance_of(model, gaussian, dimension) <=
           near * std::max(floor, rounding_floor(model, gaussian, dimension));
}

bool has_many_steps(const Model& model, std::span<const double> weights, std::size_t gaussian,
                    std::size_t dimension) {
    const double weight = weights[gaussian * model.dimensions + dimension];
    return weight >= few_steps ||
           (weight >= least_repeats && weight >= common_share * steps_in(model, weights, dimension));
}

bool has_twin_states(Cpu& cpu, const Model& model) {
    if (!model.has_variances()) return false;
    const StateMoments moments(cpu, model);
    for (std::size_t i = 0; i < model.states; ++i) {
        cpu.job().check_stop();
        for (std::size_t j = 0; j < i; ++j) {
            if (are_twins(cpu.job(), model, moments, i, j)) return true;
        }
    }
    return false;
}

Collapse find_collapse(const Job& job, const Model& model, std::span<const double> weights,
                       const VarianceFloors& floors) {
    constexpr double at_most = 1.001;  // Rounding may leave a variance just above its floor.
    const std::size_t n = model.dimensions;
    const std::size_t gaussians = model.gaussians();
    const Vector<double> variances = conditional_variances(job, model);
    Collapse collapse;
    Vector<Finding> findings(gaussians);
    Vector<WeightedVariance> column(gaussians);
    for (std::size_t d = 0; d < n; ++d) {
        job.check_stop();
        for (std::size_t g = 0; g < gaussians; ++g) column[g] = {variances[g * n + d], weights[g * n + d]};
        const UsualVariances usual(column);
        for (std::size_t g = 0; g < gaussians; ++g) {
            const std::size_t state = g / model.components;
            const double variance = variances[g * n + d];
            const double weight = weights[g * n + d];
            if (weight < least_weight) continue;
            const double repeat_floor = floors.of_repeats.empty() ? 0 : floors.of_repeats[state * n + d];
            const double least = std::max(near * std::max(floors.defaults[d], rounding_floor(model, g, d)),
                                          rounding_share * usual.broad);
            const bool is_on_repeats = variance_of(model, g, d) <= std::max(least, at_most * repeat_floor);
            // The user has called min_variance plausible, however few steps have it.
            const bool is_on_few = weight < few_steps && variance < narrow_share * usual.typical &&
                                   variance > 2 * floors.min_variances[d];
            // Only the conditional variance is small if the other dimensions determine this one.
            const bool has_shrunk = is_on_repeats || is_on_few || variance <= least;
            if (has_shrunk || variance <= at_most * floors.min_variances[d]) findings[g].is_floored = true;
            if (is_on_repeats && is_regime(model, g, d, weight, usual.steps)) {
                findings[g].holds_regime = true;
                collapse.has_regime_of_repeats = true;
            } else if (has_shrunk) {
                ++findings[g].shrunk;
            }
        }
    }
    for (std::uint32_t state = 0; state < model.states; ++state) {
        if (std::ranges::any_of(std::span(findings).subspan(state * model.components, model.components),
                                &Finding::is_floored))
            collapse.floored_states.push_back(state);
    }

    const auto weight_of = [&](std::size_t g) { return std::ranges::max(weights.subspan(g * n, n)); };
    const auto is_sound = [&](std::size_t g) {
        return findings[g].shrunk == 0 && !findings[g].holds_regime && weight_of(g) >= least_weight;
    };
    const auto is_far_from_the_rest = [&](std::size_t g) {
        double nearest = infinity;
        for (std::size_t other = 0; other < gaussians; ++other) {
            job.check_stop();
            if (is_sound(other)) nearest = std::min(nearest, distance(model, g, other));
        }
        return nearest < infinity &&
               nearest > (weight_of(g) < least_repeats ? far_for_one_step : far_for_repeats);
    };
    bool has_repeats = false;
    for (std::size_t g = 0; g < gaussians; ++g) {
        if (findings[g].shrunk == 0 || is_far_from_the_rest(g)) continue;
        collapse.variances += findings[g].shrunk;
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
