#include "engines/hmm/emissions/gaussian/autoregressive.hpp"

#include <numeric>

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

std::span<const double> coefficients_of(const Model& model, std::size_t state) {
    return {&model.coefficients[state * model.lags], model.lags};
}

// The least-squares regression of a state's errors on the earlier numbers.
struct Regression {
    // Each lag in turn is eliminated from the scatter matrix. A lag that is constant, or that the earlier
    // ones explain, gets no slope.
    Regression(const Model& model, const Counts& counts, std::size_t state) : slopes(model.lags, 0) {
        constexpr double least_own_share = 1e-13;
        const std::size_t n = 1 + model.lags;
        const GaussianCounts own(model, counts, state, 0);
        if (own.statistic(0) < negligible_count) return;
        weight = own.statistic(0);
        Vector<double> scatter(n * n, 0);
        FullGaussian::add_scatter(own, n, scatter.data());
        for (std::size_t lag = 1; lag < n; ++lag) {
            double* pivot_row = &scatter[lag * n];
            const double pivot = pivot_row[lag];
            const double second_moment = own.statistic(1 + n + lag * (lag + 1) / 2 + lag);
            const bool adds_nothing = pivot <= least_own_share * second_moment;
            for (std::size_t column = 0; column < n; ++column)
                pivot_row[column] = adds_nothing ? 0 : pivot_row[column] / pivot;
            for (std::size_t row = 0; row < n; ++row) {
                const double factor = row == lag ? 0 : scatter[row * n + lag];
                for (std::size_t column = 0; column < n; ++column)
                    scatter[row * n + column] -= factor * pivot_row[column];
            }
        }
        squared_residuals = scatter[0];
        intercept = own.statistic(1) / weight;
        for (std::size_t lag = 1; lag < n; ++lag) {
            slopes[lag - 1] = scatter[lag * n];
            intercept -= slopes[lag - 1] * (own.centre(0) + own.statistic(1 + lag) / weight);
        }
    }

    double weight = 0;
    double intercept = 0;
    Vector<double> slopes;
    double squared_residuals = 0;
};

// Returns the correlation of neighbouring numbers, from -1 to 1.
double autocorrelation(const Sequences& sample, double mean) {
    double products = 0;
    double squares = 0;
    for (std::size_t step = 1; step < sample.steps(); ++step) {
        const double before = sample.numbers[step - 1] - mean;
        const double now = sample.numbers[step] - mean;
        if (is_missing(before + now)) continue;
        products += before * now;
        squares += (square(before) + square(now)) / 2;
    }
    return squares > 0 ? products / squares : 0;
}

}  // namespace

void Autoregressive::read(const Job& job, Fields& fields, Model& model) {
    const std::size_t k = model.states;
    Tensor intercepts = take_field(fields.intercepts, "intercepts");
    Tensor coefficients = take_field(fields.coefficients, "coefficients");
    Tensor variances = take_field(fields.variances, "variances");
    Tensor history = std::exchange(fields.history, std::nullopt).value_or(Tensor{{0}, {}});
    model.dimensions = 1;
    model.lags = coefficients.values.size() / k;
    if (intercepts.shape != Shape{k}) reject_shape("intercepts", intercepts, to_text(k));
    if (model.lags == 0 || (coefficients.shape != Shape{k, model.lags} && coefficients.shape != Shape{k}))
        reject_shape("coefficients", coefficients, concat(k, " x P, for P lags"));
    if (variances.shape != Shape{k}) reject_shape("variances", variances, to_text(k));
    if (history.shape.size() != 1 || history.values.size() > model.lags)
        reject_shape("history", history, concat(model.lags, " or less"));
    check_size(model.family, model.sizes());
    check_finite(job, "intercepts", intercepts);
    check_finite(job, "coefficients", coefficients);
    check_variances(job, "variances", variances);
    check_finite(job, "history", history);
    model.intercepts = std::move(intercepts.values);
    model.coefficients = std::move(coefficients.values);
    model.variances = std::move(variances.values);
    model.history = std::move(history.values);
}

std::size_t Autoregressive::free_parameters(const Model& model) {
    return model.states * (1 + model.lags) + free_variances(model);
}

double Autoregressive::earlier_number(const Model& model, std::span<const double> sequence, std::size_t step,
                                      std::size_t lag) {
    if (lag <= step) return sequence[step - lag];
    return lag - step <= model.history.size() ? model.history[model.history.size() - (lag - step)]
                                              : missing_number;
}

void Autoregressive::prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences) {
    const std::size_t n = 1 + model.lags;
    sequences.derived_numbers.resize(sequences.steps() * n);
    cpu.for_ranges(sequences.steps(), grain_for(n), [&](std::size_t begin, std::size_t end) {
        auto next_start = std::ranges::upper_bound(sequences.bounds, begin);
        for (std::size_t step = begin; step < end; ++step) {
            while (*next_start <= step) ++next_start;
            const std::size_t first = next_start[-1];
            const std::span<double> row(&sequences.derived_numbers[step * n], n);
            for (std::size_t lag = 0; lag < n; ++lag)
                row[lag] = earlier_number(model, sequences.numbers.subspan(first), step - first, lag);
            if (std::ranges::any_of(row, is_missing)) std::ranges::fill(row, missing_number);
        }
    });
    sequences.numbers = sequences.derived_numbers;
}

void Autoregressive::write_parameters(const Job& /*job*/, const Model& model, std::size_t state,
                                      FunctionRef<void(double)> append) {
    append(model.intercepts[state]);
    for (const double coefficient : coefficients_of(model, state)) append(coefficient);
    append(1 / std::sqrt(model.variances[state]));
    append(-(log_two_pi + std::log(model.variances[state])) / 2);
}

// This is the level to which the state returns. One that is nearly a random walk has no level, and gets its
// intercept.
double Autoregressive::centre(const Model& model, std::size_t state, std::size_t /*row*/) {
    constexpr double least_pull = 1e-3;
    const std::span<const double> coefficients = coefficients_of(model, state);
    const double pull = 1 - std::accumulate(coefficients.begin(), coefficients.end(), 0.0);
    return model.intercepts[state] / (pull > least_pull ? pull : 1);
}

void Autoregressive::update(const StateUpdate& update) {
    Model& model = update.model;
    const std::size_t tied = tied_gaussians(model);
    if (update.state % tied != 0) return;
    double weight = 0;
    double squared_residuals = 0;
    for (std::size_t state = update.state; state < update.state + tied; ++state) {
        update.job.check_stop();
        const Regression regression(model, update.counts, state);
        model.intercepts[state] += regression.intercept;
        for (std::size_t j = 0; j < model.lags; ++j)
            model.coefficients[state * model.lags + j] += regression.slopes[j];
        weight += regression.weight;
        squared_residuals += regression.squared_residuals;
    }
    if (weight > 0)
        std::fill_n(&model.variances[update.state], tied,
                    std::max(squared_residuals / weight, update.variance_floors[0]));
}

void Autoregressive::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    model.intercepts.assign(model.states, data.mean[0]);
    model.coefficients = filled(cpu, model.states * model.lags, 0.0);
    model.variances.assign(model.states, data.variance[0]);
}

// Each state starts with the level and variance of a seeded Gaussian. In every second attempt, it also
// follows the number before it about as closely as the whole sample does.
void Autoregressive::randomise(const Seeding& seeding, Model& model) {
    constexpr double largest_correlation = 0.9999;
    constexpr double slope_spread = 0.5;
    SeededGaussians seeded = seed_gaussians(seeding, model.states);
    if (seeding.attempt % 2 == 1) {
        const double correlation = std::clamp(autocorrelation(seeding.sample, seeding.data.mean[0]),
                                              -largest_correlation, largest_correlation);
        const double unexplained = 1 - square(correlation);
        std::normal_distribution<double> draw_slope(correlation, slope_spread * unexplained);
        for (std::size_t state = 0; state < model.states; ++state) {
            const double slope = model.coefficients[state * model.lags] = draw_slope(seeding.random);
            seeded.means[state] *= 1 - slope;
            seeded.variances[state] *= unexplained;
        }
    }
    model.intercepts = std::move(seeded.means);
    set_variances(seeding.cpu, model, std::move(seeded.variances));
}

Sampler Autoregressive::sampler(const Job& /*job*/, const Model& model) {
    std::vector<double> before(model.lags, 0);  // The latest value comes first.
    std::ranges::reverse_copy(model.history, before.begin());
    return [&model, before](Draws& draws, std::size_t state, const SampledStep& step) mutable {
        const double mean = std::inner_product(
            before.begin(), before.end(), coefficients_of(model, state).begin(), model.intercepts[state]);
        std::shift_right(before.begin(), before.end(), 1);
        step.numbers[0] = before[0] = mean + std::sqrt(model.variances[state]) * draws.normal(draws.random);
    };
}

}  // namespace shoal::hmm
