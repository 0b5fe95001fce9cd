// Works out the distribution of the states at each coming step, and from it that of the observation.
#include <numeric>

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/hmm.hpp"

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

// Given the state, a step does not depend on the earlier ones. So its distribution is a mixture of the
// states'.
void mix_moments(Cpu& cpu, const Model& model, std::size_t steps, ForecastResult& forecast) {
    const StateMoments moments(cpu, model);
    const std::size_t k = model.states;
    const std::size_t n = model.dimensions;
    const auto mix = [&](std::size_t step) {
        const std::span<const double> weights(&forecast.state_probabilities[step * k], k);
        const std::span<double> mean(&forecast.means[step * n], n);
        add_weighted_rows(cpu.job(), weights, moments.means.data(), mean);
        for (std::size_t j = 0; j < k; ++j) {
            for (std::size_t d = 0; d < n && weights[j] > 0; ++d) {
                forecast.variances[step * n + d] +=
                    weights[j] * (moments.variances[j * n + d] + square(moments.means[j * n + d] - mean[d]));
            }
        }
    };
    cpu.for_each(steps, mix, grain_for(k * n));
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

}  // namespace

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
        const auto mix = [&](std::size_t step) {
            add_weighted_rows(cpu.job(), {&forecast.state_probabilities[step * k], k}, model.emission.data(),
                              {&forecast.symbol_probabilities[step * width], width});
        };
        cpu.for_each(steps, mix, grain_for(k * width));
    } else if (traits_of(model.family).observations != ObservationKind::log_likelihoods) {
        forecast.means = filled(cpu, steps * width, 0.0);
        forecast.variances = filled(cpu, steps * width, 0.0);
        (model.lags > 0 ? follow_lags : mix_moments)(cpu, model, steps, forecast);
    }
    return forecast;
}

}  // namespace shoal::hmm
