#include "hmm/hmm.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "engine/devices.hpp"
#include "hmm/chunked_sweeps.hpp"
#include "hmm/model.hpp"
#include "oracles.hpp"

namespace shoal::hmm {
namespace {

using oracle::Random;

constexpr std::array parameters = {&Model::start, &Model::transition,  &Model::emission,
                                   &Model::means, &Model::covariances, &Model::rates};

TrainingOptions updates(std::int32_t count) {
    TrainingOptions options;
    options.max_iter = count;
    options.tol = 0;
    return options;
}

Model on_device(const Model& model, const SequenceStore& store, const TrainingOptions& options,
                std::size_t gpu_memory = 0) {
    return test::on_device(
        [&](auto& device) { return solve(device, TrainingRequest{model, store.view(), options, {}}); },
        gpu_memory);
}

Model on_cpu(int threads, const Model& model, const SequenceStore& store, const TrainingOptions& options) {
    return test::on_cpu(
        threads, [&](Cpu& cpu) { return solve(cpu, TrainingRequest{model, store.view(), options, {}}); });
}

void expect_close(const Model& actual, const Model& expected, double tolerance) {
    for (std::size_t which = 0; which < parameters.size(); ++which) {
        const Vector<double>& values = expected.*parameters[which];
        ASSERT_EQ((actual.*parameters[which]).size(), values.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
            ASSERT_NEAR((actual.*parameters[which])[i], values[i],
                        tolerance * std::max(1.0, std::abs(values[i])))
                << kind_of(actual.family) << ", " << actual.states << " states, parameter " << which
                << ", element " << i;
        }
    }
}

void set_distribution(std::span<double> row, const std::vector<double>& counts) {
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    for (std::size_t i = 0; i < row.size() && total > 0; ++i) row[i] = counts[i] / total;
}

// One update by the textbook's formulas. With full covariances, no number may be missing.
Model reference_update(Model model, const Sequences& sequences) {
    const std::size_t k = model.states;
    const std::size_t n = model.dimensions;
    std::vector<double> start(k);
    oracle::Matrix transitions(k, std::vector<double>(k));
    oracle::Matrix weights;
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        const oracle::Expected expected =
            oracle::by_recurrence(model, oracle::log_emissions(model, sequences, i));
        weights.insert(weights.end(), expected.posterior.begin(), expected.posterior.end());
        for (std::size_t j = 0; j < k && sequences.length(i) > 0; ++j) start[j] += expected.posterior[0][j];
        for (std::size_t e = 0; e < k * k; ++e)
            transitions[e / k][e % k] += expected.transition_counts[e / k][e % k];
    }
    set_distribution(model.start, start);
    for (std::size_t j = 0; j < k; ++j) {
        set_distribution({&model.transition[j * k], k}, transitions[j]);
        std::vector<double> symbols(model.symbols.size());
        for (std::size_t t = 0; t < sequences.codes.size(); ++t) {
            if (sequences.codes[t] != missing_code) symbols[sequences.codes[t] - 1] += weights[t][j];
        }
        set_distribution({model.emission.data() + j * symbols.size(), symbols.size()}, symbols);
        const auto set_average = [&](double& average, const auto& value) {
            double sum = 0;
            double total = 0;
            for (std::size_t t = 0; t < weights.size(); ++t) {
                const double x = value(&sequences.numbers[t * n]);
                if (!std::isnan(x)) sum += weights[t][j] * x, total += weights[t][j];
            }
            if (total > 0) average = sum / total;
        };
        Vector<double>& means = model.family == Family::poisson ? model.rates : model.means;
        for (std::size_t d = 0; d < n && !means.empty(); ++d)
            set_average(means[j * n + d], [&](const double* x) { return x[d]; });
        const std::size_t entries = model.covariances.size() / k;
        for (std::size_t i = 0; i < entries; ++i) {
            const std::size_t d = i % n;
            const std::size_t e = entries == n ? d : i / n;
            set_average(model.covariances[j * entries + i], [&](const double* x) {
                return (x[d] - means[j * n + d]) * (x[e] - means[j * n + e]);
            });
        }
    }
    return model;
}

void expect_textbook_update(const Model& model, const SequenceStore& store) {
    expect_close(on_device(model, store, updates(1)), reference_update(model, store.view()), 1e-9);
}

TEST(HmmTraining, UpdatesEveryFamilyAsTheTextbookDoes) {
    Random random(1);
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3);
        const double missing = family == Family::full_gaussian ? 0 : 0.1;
        expect_textbook_update(
            model, oracle::random_sequences(random, model, {40, 0, 1, longest_chunk + 9, 7}, missing));
    }
}

TEST(HmmTraining, UpdatesSmallDenseAndSparseModelsAsTheTextbookDoes) {
    Random random(2);
    for (const auto& [states, density] :
         {std::pair{1, 1.0}, {9, 0.5}, {16, 1.0}, {17, 1.0}, {32, 1.0}, {33, 1.0}, {70, 0.6}, {70, 0.05}}) {
        const Model model = oracle::random_model(random, Family::categorical, states, density);
        std::vector<std::size_t> lengths(40);
        for (std::size_t& length : lengths) length = random() % 12;
        expect_textbook_update(model, oracle::random_sequences(random, model, lengths));
    }
}

TEST(HmmTraining, CountsImprobableSequencesAndWrongGuessesOnce) {
    const Model model = from_json(R"({"kind": "categorical", "start": [0.5, 0.5, 0],
        "transition": [[0.9999, 0.0001, 0], [0, 0.9999, 0.0001], [0, 0, 1]],
        "emission": [[0.9, 0.1], [0.1, 0.9], [0.15, 0.85]]})");
    SequenceStore store;
    for (const auto& [twos, gap, ones] : {std::tuple{400, 0, 800}, {3, 2100, 2}, {4, 1, 5}, {0, 0, 0}}) {
        store.codes.insert(store.codes.end(), twos, 2);
        store.codes.insert(store.codes.end(), gap, missing_code);
        store.codes.insert(store.codes.end(), ones, 1);
        store.close(twos + gap + ones);
    }
    expect_textbook_update(model, store);
}

TEST(HmmTraining, NoUpdateLowersTheLikelihood) {
    Random random(3);
    for (const Family family : oracle::families) {
        const Model truth = oracle::random_model(random, family, 3);
        const SequenceStore store = oracle::random_sequences(random, truth, {60, 25, 40}, 0.25);
        Model model = oracle::random_model(random, family, 3);
        double before = -infinity;
        for (int update = 0; update < 8; ++update) {
            model = on_device(model, store, updates(1));
            double expected = 0;
            for (std::size_t i = 0; i < store.view().count(); ++i) {
                expected += oracle::by_recurrence(model, oracle::log_emissions(model, store.view(), i))
                                .log_likelihood;
            }
            EXPECT_NEAR(model.fit->log_likelihood, expected, 1e-9 * std::abs(expected));
            EXPECT_GE(expected, before - 1e-9) << kind_of(family);
            before = expected;
        }
    }
}

TEST(HmmTraining, RepeatsExactlyAndAgreesAcrossDevices) {
    Random random(4);
    for (const auto& [family, states] : {std::pair{Family::full_gaussian, 5}, {Family::categorical, 34}}) {
        const Model model = oracle::random_model(random, family, states);
        const SequenceStore store = oracle::random_sequences(random, model, std::vector<std::size_t>(100, 8));
        const Model expected = on_cpu(1, model, store, updates(2));
        EXPECT_EQ(to_binary(on_cpu(4, model, store, updates(2))), to_binary(expected));
        const Model actual = on_device(model, store, updates(2));
        EXPECT_EQ(to_binary(on_device(model, store, updates(2))), to_binary(actual));
        expect_close(actual, expected, 1e-9);
        expect_close(on_device(model, store, updates(2), std::size_t{400} << 10), expected, 1e-9);
    }
}

TEST(HmmTraining, RecoversAModelFromItsOwnSamples) {
    Random random(5);
    const std::string chain = R"({"start": [0.5, 0.5], "transition": [[0.9, 0.1], [0.2, 0.8]], "kind": )";
    for (
        const char* emissions : {
            R"("categorical", "emission": [[0.8, 0.15, 0.05], [0.05, 0.15, 0.8]]})",
            R"("poisson", "rates": [2, 9]})",
            R"("gaussian", "means": [-1, 2], "covariances": [1, 0.5]})",
            R"("gaussian", "means": [[-1, 0], [2, 1]], "covariances": [[[1, 0.6], [0.6, 1]], [[0.5, -0.3], [-0.3, 1]]]})",
        }) {
        const Model truth = from_json(chain + emissions);
        const SequenceStore store =
            oracle::random_sequences(random, truth, std::vector<std::size_t>(200, 16));
        Model blank = truth;
        for (const auto member : parameters) (blank.*member).clear();
        TrainingOptions options;
        options.restarts = 2;
        options.tol = 1e-3;
        expect_close(on_device(blank, store, options), truth, 0.12);
    }
}

}  // namespace
}  // namespace shoal::hmm
