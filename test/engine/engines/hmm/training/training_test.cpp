#include "engines/hmm/hmm.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "engine/devices.hpp"
#include "engine/engines/hmm/training/training_oracles.hpp"
#include "engines/hmm/sweep/chunked_sweeps.hpp"
#include "engines/hmm/training/search.hpp"

namespace shoal::hmm {
namespace {

using oracle::expect_close;
using oracle::Random;
using oracle::updates;

Model on_device(const Model& model, const SequenceStore& store, const TrainingOptions& options,
                std::size_t gpu_memory = 0) {
    return test::on_device(
        [&](auto& device) {
            return solve(SweepDevice(device), TrainingRequest{model, store.view(), options, {}}).model;
        },
        gpu_memory);
}

Model on_cpu(int threads, const Model& model, const SequenceStore& store, const TrainingOptions& options) {
    return test::on_cpu(threads, [&](Cpu& cpu) {
        return solve(SweepDevice(cpu), TrainingRequest{model, store.view(), options, {}}).model;
    });
}

void expect_textbook_update(const Model& model, const SequenceStore& store) {
    expect_close(on_device(model, store, updates(1)), oracle::updated(model, store.view()), 1e-9);
}

TEST(HmmTraining, UpdatesEveryFamilyAsTheTextbookDoes) {
    Random random(1);
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3);
        const double missing = oracle::has_matrices(model) ? 0 : 0.1;
        expect_textbook_update(
            model, oracle::random_sequences(random, model, {40, 0, 1, longest_chunk + 9, 7}, missing));
    }
}

TEST(HmmTraining, PoolsTiedAndSphericalVariances) {
    Random random(6);
    for (const auto& [family, constraint] : {std::pair{Family::full_gaussian, Constraint::tied},
                                             {Family::full_mixture, Constraint::tied},
                                             {Family::autoregressive, Constraint::tied},
                                             {Family::diagonal_gaussian, Constraint::spherical},
                                             {Family::diagonal_mixture, Constraint::spherical}}) {
        Model model = oracle::random_model(random, family, 3);
        const SequenceStore store =
            oracle::random_sequences(random, model, {90, 40}, oracle::has_matrices(model) ? 0 : 0.1);
        model.constraint = constraint;
        expect_textbook_update(oracle::updated(model, store.view()), store);
    }
}

TEST(HmmTraining, AddsTheCountsOfPartsUpToOneUpdate) {
    Random random(7);
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3);
        SequenceStore all;
        Vector<double> sums(counts_size(model), 0);
        for (const std::size_t length : {1, 120, 70}) {
            const SequenceStore part = oracle::random_sequences(random, model, {length});
            const Vector<double> counts = test::on_device(
                [&](auto& device) { return solve(device, CountsRequest{model, part.view()}); });
            std::ranges::transform(sums, counts, sums.begin(), std::plus());
            all.codes.insert(all.codes.end(), part.codes.begin(), part.codes.end());
            all.numbers.insert(all.numbers.end(), part.numbers.begin(), part.numbers.end());
            all.close(length);
        }
        const Model updated =
            test::on_cpu(2, [&](Cpu& cpu) { return solve(cpu, UpdateRequest{model, sums, {}}).model; });
        expect_close(updated, on_device(model, all, updates(1)), 1e-9);
        EXPECT_NEAR(sums[0], on_device(model, all, updates(0)).fit->log_likelihood, 1e-9);
    }
}

TEST(HmmTraining, MakesTheStartStationary) {
    Random random(8);
    TrainingOptions options = updates(2);
    options.stationary_start = true;
    for (const double density : {1.0, 0.3, 0.1, 0.0}) {
        const Model initial = oracle::random_model(random, Family::poisson, 7, density);
        const SequenceStore store = oracle::random_sequences(random, initial, {30, 30, 30});
        const Model model = on_device(initial, store, options);
        for (std::size_t j = 0; j < model.states; ++j) {
            double next = 0;
            for (std::size_t i = 0; i < model.states; ++i)
                next += model.start[i] * model.transition[i * model.states + j];
            EXPECT_NEAR(next, model.start[j], 1e-12);
        }
        EXPECT_EQ(model.fit->iterations, 2);
        EXPECT_NEAR(model.fit->log_likelihood, on_device(model, store, updates(0)).fit->log_likelihood, 1e-9);
    }
}

// The likelihood is found anew for each nudged transition matrix, with its start from a power of the matrix.
TEST(HmmTraining, FindsTheLikeliestStationaryChain) {
    Random random(10);
    TrainingOptions options;
    options.stationary_start = true;
    options.fixed.set(emission_part);
    options.tol = 1e-12;
    options.max_iter = 2000;
    for (const std::vector<std::size_t>& lengths :
         {std::vector<std::size_t>{60}, {25, 9}, std::vector<std::size_t>(40, 3)}) {
        const Model truth = oracle::random_model(random, Family::poisson, 3);
        const SequenceStore store = oracle::random_sequences(random, truth, lengths);
        const auto score = [&](Model model) {
            for (int power = 0; power < 3000; ++power) {
                Vector<double> next(3, 0);
                for (std::size_t e = 0; e < 9; ++e) next[e % 3] += model.start[e / 3] * model.transition[e];
                model.start = next;
            }
            double sum = 0;
            for (std::size_t i = 0; i < lengths.size(); ++i)
                sum += oracle::by_recurrence(model, oracle::log_emissions(model, store.view(), i))
                           .log_likelihood;
            return sum;
        };
        const Model fitted = on_device(truth, store, options);
        EXPECT_NEAR(fitted.fit->log_likelihood, score(fitted), 1e-8);
        EXPECT_EQ(free_parameters(fitted), 6);
        for (std::size_t e = 0; e < 9; ++e) {
            Model nudged = fitted;
            for (std::size_t to = 0; to < 3; ++to) nudged.transition[e / 3 * 3 + to] *= 0.999;
            nudged.transition[e] += 0.001;
            EXPECT_LT(score(nudged), fitted.fit->log_likelihood + 1e-7);
        }
    }
}

TEST(HmmTraining, TellsTwinsFromStatesThatDiffer) {
    const auto has_twins = [](const std::string& json) {
        return test::on_cpu(1, [&](Cpu& cpu) { return has_twin_states(cpu, from_json(json)); });
    };
    const std::string chain = R"({"start": [0.5, 0.5], "transition": [[0.9, 0.1], [0.2, 0.8]], "kind": )";
    EXPECT_TRUE(has_twins(chain + R"("gaussian", "means": [5, 5.01], "covariances": [1, 1.02]})"));
    EXPECT_TRUE(has_twins(
        chain +
        R"("mixture", "weights": [[0.3, 0.7], [0.7, 0.3]], "means": [[0, 9], [9, 0]], "covariances": [[1, 1], [1, 1]]})"));
    EXPECT_TRUE(has_twins(
        chain + R"("columns", "columns": [{"family": "gamma", "mean": [2, 2], "variance": [1, 1]}]})"));
    for (
        const char* emissions : {
            R"("gaussian", "means": [5, 5], "covariances": [1, 2]})",
            R"("gaussian", "means": [[0, 0], [0, 0]], "covariances": [[[1, 0.6], [0.6, 1]], [[1, -0.6], [-0.6, 1]]]})",
            R"("autoregressive", "intercepts": [0, 0], "coefficients": [0.5, -0.4], "variances": [1, 1]})",
            R"("columns", "columns": [{"family": "bernoulli", "probability": [0.2, 0.7]}]})",
            R"("columns", "columns": [{"family": "student_t", "location": [0, 1], "scale": [1, 1], "degrees": [2, 2]}]})",
        })
        EXPECT_FALSE(has_twins(chain + emissions)) << emissions;
    EXPECT_FALSE(has_twins(
        R"({"kind": "gaussian", "start": [1, 0, 0], "transition": [[0, 1, 0], [0, 0, 1], [1, 0, 0]], "means": [0, 0, 5], "covariances": [1, 1, 1]})"));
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
        const SequenceStore store = oracle::random_sequences(random, truth, {160, 25, 140}, 0.25);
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
            EXPECT_GE(expected, before - 1e-9) << traits_of(family).kind;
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

TEST(HmmTraining, RefusesAtOnceWhatCannotHaveItsMemory) {
    Random random(9);
    const Model model = oracle::random_model(random, Family::poisson, 200);
    const Model outline = oracle::outline_of(model);
    const SequenceStore store = oracle::random_sequences(random, model, {2}, 0);
    TrainingOptions options = updates(1);
    options.restarts = 5;
    const std::int32_t labels[] = {1, 2};
    const std::size_t limit = host_budget().limit();
    const std::size_t used = host_budget().used();
    for (const TrainingRequest& request : {TrainingRequest{model, store.view(), options, {}},
                                           {outline, store.view(), options, {}},
                                           {outline, store.view(), options, labels}}) {
        const auto peak_of = [&](const auto& job) {
            host_budget().reset_peak();
            test::on_cpu(1, [&](Cpu& cpu) { return solve(cpu, job); });
            return host_budget().peak() - used;
        };
        const std::size_t needed = peak_of(request);
        EXPECT_LE(least_training_bytes(request), needed);
        host_budget().set_limit(used + needed / 5 * 3);
        EXPECT_THROW(peak_of(request), Error);
        EXPECT_LT(host_budget().peak() - used, needed / 100);
        if (request.labels.empty()) {
            EXPECT_THROW(peak_of(BatchTrainingRequest{{&request, 1}}), Error);
            EXPECT_LT(host_budget().peak() - used, needed / 100);
        }
        host_budget().set_limit(limit);
    }
}

TEST(HmmTraining, RecoversAModelFromItsOwnSamples) {
    Random random(5);
    const std::string chain = R"({"start": [0.5, 0.5], "transition": [[0.9, 0.1], [0.2, 0.8]], "kind": )";
    for (
        const char* emissions : {
            R"("categorical", "emission": [[0.8, 0.15, 0.05], [0.05, 0.15, 0.8]]})",
            R"("poisson", "rates": [2, 9]})",
            R"("columns", "columns": [{"family": "gamma", "mean": [0.4, 3], "variance": [0.1, 2], "zero": [0.2, 0]}, {"family": "von_mises", "mean": [2.8, 0], "concentration": [0.6, 4]}]})",
            R"("columns", "columns": [{"family": "bernoulli", "probability": [0.2, 0.9]}, {"family": "student_t", "location": [-4, 4], "scale": [1, 0.5], "degrees": [1.5, 2]}]})",
            R"("mixture", "weights": [[0.3, 0.7], [0.5, 0.5]], "means": [[-9, -5], [4, 8]], "covariances": [[0.5, 0.5], [0.5, 0.5]]})",
            R"("autoregressive", "intercepts": [-1, 2], "coefficients": [0.5, -0.4], "variances": [0.3, 0.5]})",
            R"("gaussian", "means": [-1, 2], "covariances": [1, 0.5]})",
            R"("gaussian", "means": [[-1, 0], [2, 1]], "covariances": [[[1, 0.6], [0.6, 1]], [[0.5, -0.3], [-0.3, 1]]]})",
        }) {
        const Model truth = from_json(chain + emissions);
        const SequenceStore store =
            oracle::random_sequences(random, truth, std::vector<std::size_t>(200, 16));
        TrainingOptions options;
        options.restarts = 2;
        options.tol = 1e-4;
        expect_close(on_device(oracle::outline_of(truth), store, options), truth, 0.12);
    }
}

}  // namespace
}  // namespace shoal::hmm
