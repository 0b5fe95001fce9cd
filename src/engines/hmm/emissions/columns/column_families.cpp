#include "engines/hmm/emissions/columns/column_families.hpp"

#include <numbers>

#include "engines/hmm/emissions/columns/special_functions.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

using std::numbers::pi;

// Returns the likeliest probability of an event that has these counts. A probability of 0 or 1 stays as it
// is.
double updated_probability(double probability, double with, double without, double pseudocount) {
    std::array both = {probability, 1 - probability};
    update_distribution(both, std::array{with, without}.data(), 1, pseudocount);
    return both[0];
}

double shape_of(const ColumnParameters& gamma) {
    return gamma[0] / gamma[1] * gamma[0];
}

double uniform(Draws& draws) {
    return std::uniform_real_distribution()(draws.random);
}

struct GaussianLaw final : ColumnLaw {
    void write_parameters(const ColumnParameters& p, FunctionRef<void(double)> append) const override {
        append(p[0]);
        append(1 / std::sqrt(p[1]));
        append(-(log_two_pi + std::log(p[1])) / 2);
    }

    void update(const ColumnCounts& counts, ColumnParameters& p) const override {
        if (counts[0] >= negligible_count)
            p = {GaussianColumn::mean(counts),
                 std::max(GaussianColumn::scatter(counts) / counts[0], counts.floor)};
    }

    ColumnParameters guess(const ColumnGuess& guess) const override { return {guess.mean, guess.variance}; }

    Moments moments(const ColumnParameters& p) const override { return {p[0], p[1]}; }

    double cdf(const ColumnParameters& p, double x) const override {
        return normal_cdf((x - p[0]) / std::sqrt(p[1]));
    }

    double draw(Draws& draws, const ColumnParameters& p) const override {
        return draws.normal(draws.random) * std::sqrt(p[1]) + p[0];
    }
};

struct StudentLaw final : ColumnLaw {
    void write_parameters(const ColumnParameters& p, FunctionRef<void(double)> append) const override {
        const auto [centre, scale, v] = p;
        // For many degrees the two logarithms cancel, and a series is more accurate.
        const double log_norm = v > 1e4 ? -log_two_pi / 2 - 1 / (4 * v)
                                        : log_gamma((v + 1) / 2) - log_gamma(v / 2) - std::log(v * pi) / 2;
        for (const double value : {centre, 1 / (scale * std::sqrt(v)), (v + 1) / 2,
                                   log_norm - std::log(scale), 1 + 1 / v, std::log1p(1 / v)})
            append(value);
    }

    // The location and the scale take EM's step. For the degrees that step is very short, so they take the
    // longer one of Hasannasab, Hertrich, Laus and Steidl (Numerical Algorithms, 2021). Below one degree, the
    // scale could shrink onto any repeated value. Above a thousand, nothing changes.
    void update(const ColumnCounts& counts, ColumnParameters& p) const override {
        if (counts[0] < negligible_count || counts[1] == 0) return;
        const ColumnCounts gaussian{counts.sums + counts.stride, counts.stride, counts.centre};
        p = {GaussianColumn::mean(gaussian),
             std::sqrt(std::max(GaussianColumn::scatter(gaussian) / counts[0], counts.floor)),
             std::clamp(student_degrees(counts[4] / counts[0]), std::min(p[2], 1.0), std::max(p[2], 1e3))};
    }

    // Outliers inflate a variance, so the scale starts no wider than a few quartile ranges.
    ColumnParameters guess(const ColumnGuess& guess) const override {
        constexpr double degrees = 5;
        const double variance = std::min(guess.variance, 9 * guess.data.robust_variance[guess.dimension]);
        return {guess.mean, std::sqrt(variance * (degrees - 2) / degrees), degrees};
    }

    Moments moments(const ColumnParameters& p) const override {
        return {p[0], p[2] > 2 ? square(p[1]) * (p[2] / (p[2] - 2)) : infinity};
    }

    double cdf(const ColumnParameters& p, double x) const override {
        return student_cdf(p[2], (x - p[0]) / p[1]);
    }

    double draw(Draws& draws, const ColumnParameters& p) const override {
        constexpr double largest = std::numeric_limits<double>::max();
        return std::clamp(p[0] + p[1] * std::student_t_distribution(p[2])(draws.random), -largest, largest);
    }
};

struct GammaLaw final : ColumnLaw {
    void write_parameters(const ColumnParameters& p, FunctionRef<void(double)> append) const override {
        const double shape = shape_of(p);
        const double rate = p[0] / p[1];
        append(std::log(p[2]));
        append(std::log1p(-p[2]) + shape * std::log(rate) - log_gamma(shape));
        append(shape - 1);
        append(rate);
    }

    void update(const ColumnCounts& counts, ColumnParameters& p) const override {
        constexpr double least_mean = 1e-140;
        p[2] = updated_probability(p[2], counts[1], counts[0], counts.pseudocount);
        if (counts[0] < negligible_count) return;
        const double mean = std::max(counts[2] / counts[0], least_mean);
        const bool keeps_shape = counts[0] < GammaColumn::least_weight;
        const double shape = keeps_shape ? shape_of(p) : gamma_shape(std::log(mean) - counts[3] / counts[0]);
        p[1] = std::max(square(mean) * std::max(1 / shape, least_conditional_share),
                        keeps_shape ? 0 : counts.floor);
        p[0] = mean;
    }

    // A guess at the data's mean has the data's share of zeros, and a lower one has more. A guess of 0 says
    // nothing about the positive values, so they start small.
    ColumnParameters guess(const ColumnGuess& guess) const override {
        constexpr double small_share = 0.02;
        const double overall = guess.data.mean[guess.dimension];
        const double zeros = guess.data.zero_share[guess.dimension];
        if (overall < 1e-130) return {1, 1, zeros};
        const double mean = guess.mean > 1e-9 * overall ? guess.mean : small_share * overall;
        return {mean, std::clamp(guess.variance, 1e-6 * square(mean), 4 * square(mean)),
                zeros == 0
                    ? 0
                    : std::clamp(std::pow(zeros, mean / overall), small_share * zeros, (1 + zeros) / 2)};
    }

    Moments moments(const ColumnParameters& p) const override {
        const auto [mean, variance, zero] = p;
        return {(1 - zero) * mean, (1 - zero) * (variance + zero * square(mean))};
    }

    double cdf(const ColumnParameters& p, double x) const override {
        return x == 0 ? p[2] / 2 : p[2] + (1 - p[2]) * gamma_cdf(shape_of(p), x * (p[0] / p[1]));
    }

    double draw(Draws& draws, const ColumnParameters& p) const override {
        if (uniform(draws) < p[2]) return 0;
        return std::clamp(std::gamma_distribution(shape_of(p), p[1] / p[0])(draws.random),
                          std::numeric_limits<double>::min(), std::numeric_limits<double>::max());
    }
};

struct VonMisesLaw final : ColumnLaw {
    void write_parameters(const ColumnParameters& p, FunctionRef<void(double)> append) const override {
        for (const double value :
             {std::cos(p[0]), std::sin(p[0]), p[1] / 2, -log_two_pi - log_scaled_bessel(p[1])})
            append(value);
    }

    void update(const ColumnCounts& counts, ColumnParameters& p) const override {
        if (counts[0] < negligible_count) return;
        const double length = std::sqrt(square(counts[1]) + square(counts[2])) / counts[0];
        p = {std::atan2(counts[2], counts[1]),
             std::min(concentration_of(length), 1 / std::max(counts.floor, least_conditional_share))};
    }

    ColumnParameters guess(const ColumnGuess& guess) const override {
        return {std::remainder(guess.mean, 2 * pi),
                std::min(1 / guess.variance, 1 / least_conditional_share)};
    }

    Moments moments(const ColumnParameters& p) const override {
        return {std::remainder(p[0], 2 * pi), 1 - mean_resultant(p[1])};
    }

    double cdf(const ColumnParameters& /*p*/, double /*x*/) const override { return missing_number; }

    // This is the rejection method of Best and Fisher (Applied Statistics, 1979). At either extreme it loses
    // its digits, and the angles are uniform or normal.
    double draw(Draws& draws, const ColumnParameters& p) const override {
        const double kappa = p[1];
        const auto angle = [&](double offset) { return std::remainder(p[0] + offset, 2 * pi); };
        if (kappa < 1e-6) return angle(2 * pi * uniform(draws));
        if (kappa > 1e6) return angle(draws.normal(draws.random) / std::sqrt(kappa));
        const double r = 0.5 / kappa + std::sqrt(1 + square(0.5 / kappa));
        while (true) {
            const double z = std::cos(pi * uniform(draws));
            const double cosine = std::clamp((1 + r * z) / (r + z), -1.0, 1.0);
            const double c = kappa * (r - cosine);
            if (uniform(draws) <= c * std::exp(1 - c))
                return angle(uniform(draws) < 0.5 ? std::acos(cosine) : -std::acos(cosine));
        }
    }
};

struct BernoulliLaw final : ColumnLaw {
    void write_parameters(const ColumnParameters& p, FunctionRef<void(double)> append) const override {
        append(std::log1p(-p[0]));
        append(std::log(p[0]));
    }

    void update(const ColumnCounts& counts, ColumnParameters& p) const override {
        p[0] = updated_probability(p[0], counts[1], counts[0], counts.pseudocount);
    }

    // Training could never leave 0 or 1, so a guess moves towards the data's mean.
    ColumnParameters guess(const ColumnGuess& guess) const override {
        return {std::lerp(guess.mean, guess.data.mean[guess.dimension], 0.3)};
    }

    Moments moments(const ColumnParameters& p) const override { return {p[0], p[0] * (1 - p[0])}; }

    double cdf(const ColumnParameters& p, double x) const override {
        return x == 0 ? (1 - p[0]) / 2 : 1 - p[0] / 2;
    }

    double draw(Draws& draws, const ColumnParameters& p) const override {
        return uniform(draws) < p[0] ? 1 : 0;
    }
};

struct PoissonLaw final : ColumnLaw {
    void write_parameters(const ColumnParameters& p, FunctionRef<void(double)> append) const override {
        append(p[0]);
        append(std::log(p[0]));
    }

    void update(const ColumnCounts& counts, ColumnParameters& p) const override {
        if (counts[0] >= negligible_count) p[0] = counts[1] / counts[0];
    }

    // The rate keeps a share of a typical count, so that it starts above zero.
    ColumnParameters guess(const ColumnGuess& guess) const override {
        const double typical =
            std::min(guess.data.mean[guess.dimension], guess.data.median[guess.dimension] + 1);
        return {std::lerp(guess.mean, typical, 0.05)};
    }

    Moments moments(const ColumnParameters& p) const override { return {p[0], p[0]}; }

    // There are at least n events if the waiting time for the n-th, which is gamma, is at most the rate.
    double cdf(const ColumnParameters& p, double x) const override {
        const auto at_least = [&](double n) { return n == 0 ? 1 : gamma_cdf(n, p[0]); };
        return 1 - (at_least(x) + at_least(x + 1)) / 2;
    }

    double draw(Draws& draws, const ColumnParameters& p) const override {
        // Above this rate the normal approximation is close, and unlike an integer it cannot overflow.
        constexpr double largest_exact_rate = 1e10;
        if (p[0] == 0) return 0;
        if (p[0] > largest_exact_rate) return std::round(p[0] + std::sqrt(p[0]) * draws.normal(draws.random));
        return static_cast<double>(std::poisson_distribution<std::int64_t>(p[0])(draws.random));
    }
};

// The laws come in the order of their families' numbers.
template <class Law>
constexpr Law the_law{};
constexpr std::array<const ColumnLaw*, std::size(column_traits)> laws{
    &the_law<GaussianLaw>, &the_law<StudentLaw>,   &the_law<GammaLaw>,
    &the_law<VonMisesLaw>, &the_law<BernoulliLaw>, &the_law<PoissonLaw>};

// One dimension of a state or a Gaussian.
struct Marginal {
    const ColumnLaw& law;
    ColumnParameters parameters;
};

Marginal marginal_of(const Model& model, std::size_t state, std::size_t dimension) {
    const std::size_t i = state * model.dimensions + dimension;
    if (model.family == Family::columns) return {law_of(model.column_families[dimension]), model.columns[i]};
    if (model.family == Family::poisson) return {the_law<PoissonLaw>, {model.rates[i]}};
    return {the_law<GaussianLaw>, {model.means[i], variance_of(model, state, dimension)}};
}

}  // namespace

const ColumnLaw& law_of(ColumnFamily family) {
    return *laws.at(static_cast<std::size_t>(family) - 1);
}

double GaussianColumn::scatter(const ColumnCounts& counts) {
    return std::max(counts[2] - counts[1] * (counts[1] / counts[0]), least_scatter_share * counts[2]);
}

double PoissonColumn::shared_score(double count) {
    return is_missing(count) ? 0 : -log_gamma(count + 1);
}

Moments Marginals::moments(const Model& model, std::size_t state, std::size_t dimension) {
    const auto [law, parameters] = marginal_of(model, state, dimension);
    return law.moments(parameters);
}

double Marginals::cdf(const Model& model, std::size_t state, std::size_t dimension, double x) {
    const auto [law, parameters] = marginal_of(model, state, dimension);
    return law.cdf(parameters, x);
}

void Marginals::prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences) {
    const std::size_t n = model.dimensions;
    std::size_t width = 0;
    bool has_counts = false;
    for_families(model, [&]<class C>(C, std::size_t /*d*/) {
        width += C::numbers;
        has_counts |= std::same_as<C, PoissonColumn>;
    });
    sequences.numbers_per_step = width;
    if (has_counts) sequences.shared_scores.resize(sequences.steps());
    if (width > n) sequences.derived_numbers.resize(sequences.steps() * width);
    const auto prepare_step = [&](std::size_t step) {
        std::size_t next = step * width;
        double shared = 0;
        for_families(model, [&]<class C>(C, std::size_t d) {
            const double x = sequences.numbers[step * n + d];
            if (width > n) C::derive(x, &sequences.derived_numbers[next]);
            if constexpr (std::same_as<C, PoissonColumn>) shared += C::shared_score(x);
            next += C::numbers;
        });
        if (has_counts) sequences.shared_scores[step] = shared;
    };
    if (has_counts || width > n)
        cpu.for_each(sequences.steps(), prepare_step, divide_up(Cpu::default_grain, n));
    if (width > n) sequences.numbers = sequences.derived_numbers;
}

void Marginals::write_parameters(const Job& /*job*/, const Model& model, std::size_t state,
                                 FunctionRef<void(double)> append) {
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        if (model.family == Family::columns) append(static_cast<int>(model.column_families[d]));
        const auto [law, parameters] = marginal_of(model, state, d);
        law.write_parameters(parameters, append);
    }
}

Sampler Marginals::sampler(const Job& /*job*/, const Model& model) {
    return [&model](Draws& draws, std::size_t state, const SampledStep& step) {
        for (std::size_t d = 0; d < model.dimensions; ++d) {
            const auto [law, parameters] = marginal_of(model, state, d);
            step.numbers[d] = law.draw(draws, parameters);
        }
    };
}

}  // namespace shoal::hmm
