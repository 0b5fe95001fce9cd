// Works out the distribution of the states at each coming step, and from it that of the observation.
#include <complex>
#include <numeric>

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/hmm.hpp"
#include "engines/hmm/model/stationary.hpp"
#include "engines/hmm/sweep/passes.hpp"

namespace shoal::hmm {
namespace {

// Adds to `sum` each row of a matrix times its weight.
void add_weighted_rows(const Job& job, std::span<const double> weights, const double* matrix,
                       std::span<double> sum) {
    for (const double weight : weights) {
        job.check_stop();
        for (std::size_t i = 0; i < sum.size() && weight > 0; ++i) sum[i] += weight * matrix[i];
        matrix += sum.size();
    }
}

Vector<double> state_probabilities(Cpu& cpu, const Model& model, std::size_t steps) {
    const std::size_t k = model.states;
    Vector<double> rows = filled(cpu, steps * k, 0.0);
    for (std::size_t step = 0; step < steps; ++step) {
        const std::span<double> row(&rows[step * k], k);
        if (step == 0) {
            std::ranges::copy(model.start, row.begin());
            continue;
        }
        add_weighted_rows(cpu.job(), {row.data() - k, k}, model.transition.data(), row);
        // The rows of the matrix sum to 1 only nearly, and the error would grow with every step.
        const double total = std::accumulate(row.begin(), row.end(), 0.0);
        for (double& p : row) p /= total;
    }
    return rows;
}

// An angle with the circular variance v is a vector of the length 1 - v, and a mixture adds these vectors.
Moments mix_angles(std::span<const double> weights, const StateMoments& moments, std::size_t d) {
    std::complex<double> sum = 0;
    for (std::size_t j = 0; j < weights.size(); ++j)
        sum += std::polar(weights[j] * (1 - moments.variances[j * moments.width + d]),
                          moments.means[j * moments.width + d]);
    return {std::arg(sum), std::max(1 - std::abs(sum), 0.0)};
}

// Writes the moments of the mixture of the states that has these weights.
void mix(const Job& job, const Model& model, const StateMoments& states, std::span<const double> weights,
         std::span<double> means, std::span<double> variances) {
    const std::size_t n = model.dimensions;
    std::ranges::fill(means, 0);
    std::ranges::fill(variances, 0);
    add_weighted_rows(job, weights, states.means.data(), means);
    for (std::size_t j = 0; j < model.states; ++j) {
        for (std::size_t d = 0; d < n && weights[j] > 0; ++d)
            variances[d] +=
                weights[j] * (states.variances[j * n + d] + square(states.means[j * n + d] - means[d]));
    }
    for (std::size_t d = 0; d < model.column_families.size(); ++d) {
        if (model.column_families[d] != ColumnFamily::von_mises) continue;
        job.check_stop();
        const Moments angle = mix_angles(weights, states, d);
        means[d] = angle.mean;
        variances[d] = angle.variance;
    }
}

// Given the state, a step does not depend on the earlier ones. So its distribution is a mixture of the
// states'.
void mix_moments(Cpu& cpu, const Model& model, std::size_t steps, ForecastResult& forecast) {
    const StateMoments moments(cpu, model);
    const std::size_t k = model.states;
    const std::size_t n = model.dimensions;
    const auto mix_step = [&](std::size_t step) {
        mix(cpu.job(), model, moments, {&forecast.state_probabilities[step * k], k},
            {&forecast.means[step * n], n}, {&forecast.variances[step * n], n});
    };
    cpu.for_each(steps, mix_step, grain_for(k * n));
}

// The exact moments of an autoregression's last P numbers, the latest first. Given the states they follow a
// linear rule, so the first two moments are all that the next step needs. They are kept about the overall
// means, and for each state as an expectation that counts only the paths in that state.
class LagMoments {
public:
    explicit LagMoments(Cpu& cpu, const Model& model)
        : cpu_(cpu),
          model_(model),
          means_(model.history.rbegin(), model.history.rend()),
          width_(model.lags * (1 + model.lags)),
          moments_(filled(cpu, model.states * width_, 0.0)) {}

    // Emits a number from states of these probabilities, and returns its mean and variance.
    std::pair<double, double> emit(std::span<const double> probabilities) {
        double mean = 0;
        for (std::size_t j = 0; j < model_.states; ++j)
            mean += probabilities[j] * level(j) + weigh_lags(j, &moments_[j * width_]);
        double variance = 0;
        for (std::size_t j = 0; j < model_.states; ++j)
            variance += shift_in(j, probabilities[j], level(j) - mean);
        std::shift_right(means_.begin(), means_.end(), 1);
        means_[0] = mean;
        return {mean, variance};
    }

    void take_transition() {
        const std::size_t k = model_.states;
        Vector<double> next = filled(cpu_, moments_.size(), 0.0);
        const auto gather = [&](std::size_t j) {
            Vector<double> column(k);
            for (std::size_t i = 0; i < k; ++i) column[i] = model_.transition[i * k + j];
            add_weighted_rows(cpu_.job(), column, moments_.data(), {&next[j * width_], width_});
        };
        cpu_.for_each(k, gather, grain_for(k * width_));
        moments_ = std::move(next);
    }

private:
    double weigh_lags(std::size_t state, const double* values) const {
        return std::inner_product(values, values + model_.lags, &model_.coefficients[state * model_.lags],
                                  0.0);
    }
    // Returns what a state would predict if the earlier numbers were at their means.
    double level(std::size_t state) const {
        return model_.intercepts[state] + weigh_lags(state, means_.data());
    }

    // Puts the new number before the others in one state's moments, and returns its second moment.
    double shift_in(std::size_t state, double probability, double offset) {
        cpu_.job().check_stop();
        const std::size_t p = model_.lags;
        double* first = &moments_[state * width_];
        double* second = first + p;
        const double carried = weigh_lags(state, first);
        Vector<double> products(p);  // These are the products of the new number with each earlier one.
        for (std::size_t lag = 0; lag < p; ++lag)
            products[lag] = offset * first[lag] + weigh_lags(state, second + lag * p);
        const double own = probability * (square(offset) + model_.variances[state]) + offset * carried +
                           weigh_lags(state, products.data());
        for (std::size_t lag = p - 1; lag > 0; --lag) {
            first[lag] = first[lag - 1];
            second[lag * p] = products[lag - 1];
            std::copy_n(second + (lag - 1) * p, p - 1, second + lag * p + 1);
        }
        first[0] = probability * offset + carried;
        second[0] = own;
        std::copy_n(products.begin(), p - 1, second + 1);
        return own;
    }

    Cpu& cpu_;
    const Model& model_;
    Vector<double> means_;
    std::size_t width_;
    Vector<double> moments_;  // Each state has P first moments and P x P second ones.
};

void follow_lags(Cpu& cpu, const Model& model, std::size_t steps, ForecastResult& forecast) {
    LagMoments moments(cpu, model);
    for (std::size_t step = 0; step < steps; ++step) {
        if (step > 0) moments.take_transition();
        std::tie(forecast.means[step], forecast.variances[step]) =
            moments.emit({&forecast.state_probabilities[step * model.states], model.states});
        if (std::isfinite(forecast.variances[step])) continue;
        throw Error(sqlstate::numeric_value_out_of_range,
                    concat("the forecast's variance grows beyond the range of float8 at step ", step + 1));
    }
}

// Forecasts single steps of sequences, each from the filter of the step before. One thread uses it.
class StepForecaster {
public:
    StepForecaster(const Job& job, const InferenceRequest& request, const StateMoments& moments,
                   std::span<const double> filters)
        : job_(job),
          request_(request),
          model_(request.model.model()),
          moments_(moments),
          filters_(filters),
          weights_(model_.states) {
        if (model_.lags > 0) given_lags_ = moments;
    }

    // The step's sequence begins at the step `first`.
    void forecast(std::size_t step, std::size_t first) {
        const std::size_t n = model_.dimensions;
        const std::span<double> out =
            request_.outputs.forecasts.subspan(step * forecast_parts * n, forecast_parts * n);
        std::ranges::fill(out, missing_number);
        if (!weigh_states(step, first) || (given_lags_ && !follow_lags(step, first))) return;
        mix(job_, model_, given_lags_ ? *given_lags_ : moments_, weights_, out.subspan(forecast_mean * n, n),
            out.subspan(forecast_variance * n, n));
        for (std::size_t d = 0; d < n; ++d) {
            const double x = request_.sequences.numbers[step * n + d];
            if (is_missing(x)) continue;
            double sum = 0;
            for (std::size_t j = 0; j < model_.states; ++j) {
                job_.check_stop();
                if (weights_[j] > 0) sum += weights_[j] * cdf(j, d, x);
            }
            out[forecast_cdf * n + d] = std::clamp(sum, 0.0, 1.0);
        }
    }

private:
    bool weigh_states(std::size_t step, std::size_t first) {
        if (step == first) {
            weights_ = model_.start;
            return true;
        }
        const std::span<const double> before = filters_.subspan((step - 1) * model_.states, model_.states);
        std::ranges::fill(weights_, 0);
        add_weighted_rows(job_, before, model_.transition.data(), weights_);
        return !is_missing(before[0]);
    }

    // Sets each state's mean to its prediction. Returns false if an earlier value is missing.
    bool follow_lags(std::size_t step, std::size_t first) {
        given_lags_->means = model_.intercepts;
        for (std::size_t lag = 1; lag <= model_.lags; ++lag) {
            const double x = Autoregressive::earlier_number(model_, request_.sequences.numbers.subspan(first),
                                                            step - first, lag);
            if (is_missing(x)) return false;
            for (std::size_t j = 0; j < model_.states; ++j)
                given_lags_->means[j] += model_.coefficients[j * model_.lags + lag - 1] * x;
        }
        return true;
    }

    double cdf(std::size_t state, std::size_t dimension, double x) const {
        return with_family(model_.family, [&]<class F>(F) {
            if constexpr (requires { F::cdf; }) {
                return F::cdf(model_, state, dimension, x);
            } else {
                return law_of(ColumnFamily::gaussian)
                    .cdf({given_lags_->means[state], given_lags_->variances[state]}, x);
            }
        });
    }

    const Job& job_;
    const InferenceRequest& request_;
    const Model& model_;
    const StateMoments& moments_;
    std::span<const double> filters_;
    Vector<double> weights_;
    std::optional<StateMoments> given_lags_;  // An autoregression's states have these moments at the step.
};

}  // namespace

InferenceResult forecast_steps(const SweepDevice& device, const InferenceRequest& request) {
    constexpr std::size_t cdf_work = 16;
    Cpu& cpu = device.host;
    const Model& model = request.model.model();
    const Sequences& sequences = request.sequences;
    assert(model.emits_numbers() &&
           request.outputs.forecasts.size() == sequences.numbers.size() * forecast_parts);
    Vector<double> filters(sequences.steps() * model.states);
    InferenceResult result =
        solve(device, InferenceRequest{Task::filter, request.model, sequences, {{}, filters}});

    cpu.job().enter("forecasting steps");
    const StateMoments moments(cpu, model);
    cpu.for_ranges(sequences.steps(), grain_for(cdf_work * model.gaussians() * model.dimensions),
                   [&](std::size_t begin, std::size_t end) {
                       StepForecaster forecaster(cpu.job(), request, moments, filters);
                       auto next_start = std::ranges::upper_bound(sequences.bounds, begin);
                       for (std::size_t step = begin; step < end; ++step) {
                           while (*next_start <= step) ++next_start;
                           forecaster.forecast(step, next_start[-1]);
                       }
                   });
    return result;
}

StateDescriptions solve(Cpu& cpu, const StatesRequest& request) {
    const Model& model = request.model;
    const std::size_t k = model.states;
    StateDescriptions states{stationary_distribution(cpu, model), Vector<double>(k), {}, {}};
    const auto describe = [&](std::size_t i) {
        if (states.shares[i] < transient_share) states.shares[i] = 0;
        // The sum keeps the digits that 1 - A[i][i] would lose.
        double leaving = 0;
        for (std::size_t j = 0; j < k; ++j) leaving += j == i ? 0 : model.transition[i * k + j];
        states.durations[i] = 1 / leaving;
    };
    cpu.for_each(k, describe, grain_for(k));
    if (model.emits_numbers()) {
        StateMoments moments(cpu, model);
        states.means = std::move(moments.means);
        states.variances = std::move(moments.variances);
    }
    return states;
}

ForecastResult solve(Cpu& cpu, const ForecastRequest& request) {
    const Model& model = request.model;
    const std::size_t steps = request.steps;
    const std::size_t k = model.states;
    const std::size_t width = model.width();
    if (model.history.size() < model.lags) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat("a forecast needs the model's last ",
                           model.lags == 1 ? "value" : concat(model.lags, " values")),
                    "Pass the latest observations to hmm_advance, and forecast from its result. They must "
                    "not end with NULL.");
    }
    require_host_memory(steps * (k + width) * sizeof(double));
    ForecastResult forecast;
    forecast.state_probabilities = state_probabilities(cpu, model, steps);
    if (model.has_symbols()) {
        forecast.symbol_probabilities = filled(cpu, steps * width, 0.0);
        const auto mix_symbols = [&](std::size_t step) {
            add_weighted_rows(cpu.job(), {&forecast.state_probabilities[step * k], k}, model.emission.data(),
                              {&forecast.symbol_probabilities[step * width], width});
        };
        cpu.for_each(steps, mix_symbols, grain_for(k * width));
    } else if (model.emits_numbers()) {
        forecast.means = filled(cpu, steps * width, 0.0);
        forecast.variances = filled(cpu, steps * width, 0.0);
        (model.lags > 0 ? follow_lags : mix_moments)(cpu, model, steps, forecast);
    }
    return forecast;
}

}  // namespace shoal::hmm
