// Tests of scoring single steps, advancing a model and forecasting.
#include <gtest/gtest.h>

#include <numeric>

#include "engine/devices.hpp"
#include "engine/engines/hmm/oracles.hpp"
#include "engines/hmm/sweep/chunked_sweeps.hpp"

namespace shoal::hmm {
namespace {

using oracle::Random;

std::vector<double> step_scores(const Model& model, const Sequences& sequences) {
    std::vector<double> scores(sequences.steps());
    test::on_device([&](auto& device) {
        return solve(device, InferenceRequest{
                                 Task::step_scores, PreparedModel(model), sequences, {{}, {}, {}, scores}});
    });
    return scores;
}

std::optional<Model> advanced(const Model& model, const Sequences& sequence) {
    return test::on_device(
        [&](auto& device) { return solve(device, AdvanceRequest{PreparedModel(model), sequence}); });
}

ForecastResult forecast(const Model& model, std::size_t steps) {
    return test::on_cpu(2, [&](Cpu& cpu) { return solve(cpu, ForecastRequest{model, steps}); });
}

oracle::Expected expected_of(const Model& model, const Sequences& sequences, std::size_t i = 0) {
    return oracle::by_recurrence(model, oracle::log_emissions(model, sequences, i));
}

void expect_step_scores(const Model& model, const Sequences& sequences) {
    const std::vector<double> scores = step_scores(model, sequences);
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        const oracle::Matrix emissions = oracle::log_emissions(model, sequences, i);
        const std::vector<double> expected = oracle::by_recurrence(model, emissions).step_scores;
        bool is_ruled_out = false;
        for (std::size_t t = 0; t < expected.size(); ++t) {
            const double score = scores[sequences.bounds[i] + t];
            const bool emits_nothing = std::ranges::all_of(emissions[t], [](double e) { return e == 0; });
            ASSERT_EQ(is_missing(score), is_ruled_out || emits_nothing)
                << traits_of(model.family).kind << ", step " << t;
            is_ruled_out |= expected[t] == -infinity;
            if (is_missing(score) || score == expected[t]) continue;
            ASSERT_NEAR(score, expected[t], 1e-10) << traits_of(model.family).kind << ", step " << t;
        }
    }
}

SequenceStore part_of(const SequenceStore& whole, std::size_t width, std::size_t begin, std::size_t end) {
    SequenceStore part;
    if (width == 0) part.codes.assign(whole.codes.data() + begin, whole.codes.data() + end);
    part.numbers.assign(whole.numbers.data() + begin * width, whole.numbers.data() + end * width);
    part.close(end - begin);
    return part;
}

// The states never change, so the model never forgets. The third symbol is impossible.
const char* const two_coins = R"({"kind": "categorical", "start": [0.5, 0.5], "transition": [[1, 0], [0, 1]],
                                  "emission": [[0.9, 0.1, 0], [0.1, 0.9, 0]]})";

TEST(HmmPrediction, ScoresEachStepGivenTheEarlierOnes) {
    Random random(1);
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3);
        expect_step_scores(model,
                           oracle::random_sequences(random, model, {30, 0, 1, longest_chunk + 5}).view());
    }
    for (const double density : {1.0, 0.05}) {
        const Model model = oracle::random_model(random, Family::poisson, 40, density);
        expect_step_scores(model, oracle::random_sequences(random, model, {20, 7}).view());
    }
}

TEST(HmmPrediction, ScoresStepsAfterUnderflowAndBeforeAnImpossibleOne) {
    SequenceStore store;
    for (const int last : {1, 3}) {
        for (const std::size_t run : {std::size_t{3}, longest_chunk}) {
            store.codes.insert(store.codes.end(), run, 1);
            store.codes.insert(store.codes.end(), run + 5, 2);
            store.codes.insert(store.codes.end(), {last, 1, 2});
            store.close(2 * run + 8);
        }
    }
    expect_step_scores(from_json(two_coins), store.view());
}

TEST(HmmPrediction, AdvancingSplitsALikelihood) {
    Random random(2);
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3, 0.7);
        const std::size_t steps = longest_chunk + 20;
        const SequenceStore whole = oracle::random_sequences(random, model, {steps});
        const double expected = expected_of(model, whole.view()).log_likelihood;
        for (const std::size_t cut : {std::size_t{0}, std::size_t{1}, std::size_t{9}, steps - 8}) {
            const SequenceStore before = part_of(whole, model.dimensions, 0, cut);
            const SequenceStore after = part_of(whole, model.dimensions, cut, steps);
            EXPECT_NEAR(expected_of(model, before.view()).log_likelihood +
                            expected_of(advanced(model, before.view()).value(), after.view()).log_likelihood,
                        expected, 1e-9)
                << traits_of(family).kind << ", cut at " << cut;
        }
    }
}

TEST(HmmPrediction, AdvancingKeepsTinyProbabilities) {
    SequenceStore store;
    store.codes.assign(300, 1);
    store.close(300);
    EXPECT_NEAR(std::log(advanced(from_json(two_coins), store.view())->start[1]), -300 * std::log(9), 1e-9);
    store.codes.back() = 3;
    EXPECT_FALSE(advanced(from_json(two_coins), store.view()));
}

TEST(HmmPrediction, AdvancingKeepsWhatADoubleCannotHold) {
    const Model model = from_json(
        R"({"kind": "gaussian", "start": [1, 0], "transition": [[0.99, 0.01], [0, 1]], "means": [0, 50], "covariances": [1, 1]})");
    SequenceStore whole{{0, 23}, {}, Vector<double>(23, 0)};
    whole.numbers[2] = 50;
    const Model lost = from_json(to_json(advanced(model, part_of(whole, 1, 0, 3).view()).value()));
    const SequenceStore rest = part_of(whole, 1, 3, 23);
    EXPECT_NEAR(lost.log_of_start(0), -1250 + 2 * std::log(0.99) - std::log(0.01), 1e-9);
    EXPECT_NEAR(advanced(lost, rest.view())->start[0], 0.99, 1e-12);
    EXPECT_NEAR(step_scores(lost, rest.view())[0], step_scores(model, whole.view())[3], 1e-9);
}

std::vector<double> step_forecasts(const Model& model, const Sequences& sequences) {
    std::vector<double> forecasts(forecast_parts * sequences.numbers.size());
    test::on_device([&](auto& device) {
        return solve(device,
                     InferenceRequest{
                         Task::step_forecasts, PreparedModel(model), sequences, {{}, {}, {}, {}, forecasts}});
    });
    return forecasts;
}

// Adds up or integrates the density. The substitutions make the trapezoid rule converge exponentially.
double cdf_by_summing(ColumnFamily family, const ColumnParameters& p, double x) {
    const auto density = [&](double value) { return std::exp(oracle::log_column(family, p, value)); };
    const bool is_gamma = family == ColumnFamily::gamma;
    if (family == ColumnFamily::bernoulli || family == ColumnFamily::poisson || (is_gamma && x == 0)) {
        double sum = density(x) / 2;
        for (int count = 0; count < x; ++count) sum += density(count);
        return sum;
    }
    constexpr double step = 0.02;
    double sum = is_gamma ? density(0) : 0;
    for (int i = -1500; i < 3000; ++i) {
        const double e = std::exp(i * step);
        sum += step * e * (is_gamma ? density(x / (1 + e)) * x / square(1 + e) : density(x - e));
    }
    return sum;
}

TEST(HmmPrediction, ForecastsEachColumnAsItsDensityDoes) {
    Random random(4);
    const Model model = oracle::random_model(random, Family::columns, 2);
    const SequenceStore store = oracle::random_sequences(random, model, {25});
    const std::size_t n = model.dimensions;
    const std::vector<double> actual = step_forecasts(model, store.view());
    const oracle::Matrix filtered = expected_of(model, store.view()).filtered;
    for (std::size_t i = 0; i < store.numbers.size(); ++i) {
        const std::size_t t = i / n;
        const ColumnFamily family = model.column_families[i % n];
        const double cdf = actual[(t * forecast_parts + forecast_cdf) * n + i % n];
        ASSERT_EQ(is_missing(cdf), is_missing(store.numbers[i]) || family == ColumnFamily::von_mises);
        if (is_missing(cdf)) continue;
        double expected = 0;
        for (std::size_t j = 0; j < 2; ++j) {
            const double weight = t == 0 ? model.start[j]
                                         : filtered[t - 1][0] * model.transition[j] +
                                               filtered[t - 1][1] * model.transition[2 + j];
            expected += weight * cdf_by_summing(family, model.columns[j * n + i % n], store.numbers[i]);
        }
        EXPECT_NEAR(cdf, expected, 1e-9) << traits_of(family).name;
    }
}

TEST(HmmPrediction, ForecastsAStepAsTheAdvancedModelDoes) {
    Random random(5);
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3);
        if (!model.emits_numbers()) continue;
        const std::size_t n = model.dimensions;
        const SequenceStore store = oracle::random_sequences(random, model, {longest_chunk + 9, 4}, 0);
        const std::vector<double> actual = step_forecasts(model, store.view());
        for (const auto& [first, step] :
             {std::pair{0UL, 2UL}, {0, longest_chunk + 8}, {longest_chunk + 9, longest_chunk + 11}}) {
            const ForecastResult expected =
                forecast(*advanced(model, part_of(store, n, first, step).view()), 1);
            for (std::size_t d = 0; d < n; ++d) {
                EXPECT_NEAR(actual[(step * forecast_parts + forecast_mean) * n + d], expected.means[d], 1e-9);
                EXPECT_NEAR(actual[(step * forecast_parts + forecast_variance) * n + d],
                            expected.variances[d], 1e-9);
            }
        }
    }
}

// A uniform number has the mean 1/2, and so has the middle of a count's step. Errors have the forecast's
// variance.
TEST(HmmPrediction, ForecastsStepsAsTheyAreDrawn) {
    constexpr std::size_t steps = 6000;
    Random random(6);
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3);
        if (!model.emits_numbers()) continue;
        const std::size_t n = model.dimensions;
        const SequenceStore store = oracle::random_sequences(random, model, {steps}, 0);
        const std::vector<double> forecasts = step_forecasts(model, store.view());
        for (std::size_t d = 0; d < n; ++d) {
            SCOPED_TRACE(concat(traits_of(family).kind, ", dimension ", d));
            const bool is_angle =
                family == Family::columns && model.column_families[d] == ColumnFamily::von_mises;
            double cdf = 0;
            double spread = 0;
            for (std::size_t t = model.lags; t < steps; ++t) {
                const double* own = &forecasts[t * forecast_parts * n + d];
                const double error = store.numbers[t * n + d] - own[forecast_mean * n];
                cdf += is_angle ? 0.5 + std::sin(error) / 2 : own[forecast_cdf * n];
                spread += (is_angle ? 1 - std::cos(error) : square(error)) / own[forecast_variance * n];
            }
            EXPECT_NEAR(cdf / steps, 0.5, 0.015);
            EXPECT_NEAR(spread / steps, 1, 0.1);
        }
    }
}

// Along one path, each number is its mean plus a weighted sum of the independent errors so far.
TEST(HmmPrediction, ForecastsAnAutoregressionAsAllItsPathsDo) {
    constexpr std::size_t steps = 6;
    const Model model =
        from_json(R"({"kind": "autoregressive", "start": [0.3, 0.7], "transition": [[0.8, 0.2], [0.4, 0.6]],
        "intercepts": [1, -2], "coefficients": [[0.9, -0.3, 0.2], [-0.5, 0.4, 0.1]], "variances": [0.5, 2], "history": [4, -1, 3]})");
    std::array<double, steps> means{};
    std::array<double, steps> squares{};
    for (unsigned path = 0; path < 1U << steps; ++path) {
        const auto state = [&](std::size_t t) { return path >> t & 1U; };
        double probability = model.start[state(0)];
        for (std::size_t t = 1; t < steps; ++t) probability *= model.transition[state(t - 1) * 2 + state(t)];
        std::vector<std::array<double, 1 + steps>> terms = {{4}, {-1}, {3}};
        for (std::size_t t = 0; t < steps; ++t) {
            std::array<double, 1 + steps> own{model.intercepts[state(t)]};
            own[1 + t] = std::sqrt(model.variances[state(t)]);
            for (std::size_t lag = 0; lag < 3; ++lag) {
                for (std::size_t i = 0; i < own.size(); ++i)
                    own[i] += model.coefficients[state(t) * 3 + lag] * terms[t + 2 - lag][i];
            }
            terms.push_back(own);
            means[t] += probability * own[0];
            squares[t] += probability * std::inner_product(own.begin(), own.end(), own.begin(), 0.0);
        }
    }
    const ForecastResult actual = forecast(model, steps);
    for (std::size_t t = 0; t < steps; ++t) {
        EXPECT_NEAR(actual.means[t], means[t], 1e-12);
        EXPECT_NEAR(actual.variances[t], squares[t] - means[t] * means[t], 1e-12);
    }
}

TEST(HmmPrediction, ForecastsWhatSamplesShow) {
    constexpr std::size_t samples = 4000;
    Random random(3);
    for (const Family family : {Family::full_gaussian, Family::poisson, Family::diagonal_mixture}) {
        const Model model = oracle::random_model(random, family, 3, 0.6);
        const SequenceStore store =
            oracle::random_sequences(random, model, std::vector<std::size_t>(samples, 3), 0);
        const ForecastResult expected = forecast(model, 3);
        const std::size_t width = expected.means.size();
        for (std::size_t i = 0; i < width; ++i) {
            double sum = 0;
            double squares = 0;
            for (std::size_t sample = 0; sample < samples; ++sample) {
                const double z = (store.numbers[sample * width + i] - expected.means[i]) /
                                 std::sqrt(expected.variances[i]);
                sum += z, squares += z * z;
            }
            EXPECT_NEAR(sum / samples, 0, 0.07);
            EXPECT_NEAR(squares / samples, 1, 0.12);
        }
    }
}

}  // namespace
}  // namespace shoal::hmm
