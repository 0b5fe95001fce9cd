#include "engines/hmm/hmm.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "engine/devices.hpp"
#include "engine/engines/hmm/oracles.hpp"
#include "engines/hmm/sweep/chunked_sweeps.hpp"

namespace shoal::hmm {
namespace {

using oracle::Random;

struct Result {
    Vector<double> log_likelihoods;
    std::vector<std::int32_t> path;
    std::vector<double> probabilities;
};

template <class Device>
Result infer_with(Device& device, Task task, const Model& model, const Sequences& sequences) {
    PreparedModel prepared(model);
    Result result;
    if (task == Task::path) result.path.resize(sequences.steps());
    if (task == Task::filter || task == Task::posterior)
        result.probabilities.resize(sequences.steps() * model.states);
    result.log_likelihoods =
        solve(device, InferenceRequest{task, prepared, sequences, {result.path, result.probabilities}})
            .log_likelihoods;
    return result;
}

Result on_device(Task task, const Model& model, const Sequences& sequences, std::size_t gpu_memory = 0) {
    return test::on_device([&](auto& device) { return infer_with(device, task, model, sequences); },
                           gpu_memory);
}

double largest_error(const oracle::Matrix& expected, const double* actual) {
    double largest = 0;
    for (const auto& row : expected) {
        for (const double value : row) {
            const double error = std::abs(value - *actual++);
            if (!(error <= largest)) largest = std::isnan(error) ? infinity : error;
        }
    }
    return largest;
}

void expect_answers(const Model& model, const Sequences& sequences,
                    decltype(oracle::by_recurrence) solve = oracle::by_recurrence) {
    const Result likelihood = on_device(Task::likelihood, model, sequences);
    const Result path = on_device(Task::path, model, sequences);
    const Result filter = on_device(Task::filter, model, sequences);
    const Result posterior = on_device(Task::posterior, model, sequences);
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        SCOPED_TRACE(concat(traits_of(model.family).kind, ", ", model.states, " states, sequence ", i));
        const oracle::Expected expected = solve(model, oracle::log_emissions(model, sequences, i));
        if (expected.log_likelihood == -infinity) {
            for (const Result* result : {&likelihood, &path, &filter, &posterior}) {
                EXPECT_EQ(result->log_likelihoods[i], -infinity);
            }
            continue;
        }
        for (const Result* result : {&likelihood, &filter, &posterior}) {
            EXPECT_NEAR(result->log_likelihoods[i], expected.log_likelihood,
                        1e-11 * (1 + std::abs(expected.log_likelihood)));
        }
        const std::size_t first = sequences.bounds[i];
        EXPECT_TRUE(std::equal(expected.path.begin(), expected.path.end(), path.path.data() + first));
        EXPECT_LT(largest_error(expected.filtered, filter.probabilities.data() + first * model.states),
                  1e-10);
        EXPECT_LT(largest_error(expected.posterior, posterior.probabilities.data() + first * model.states),
                  1e-10);
    }
}

Model two_coins(std::string_view transition) {
    return from_json(
        concat(R"({"kind": "categorical", "start": [0.5, 0.5], "emission": [[0.9, 0.1], [0.1, 0.9]],)",
               R"("transition": )", transition, "}"));
}

// One sequence, from pairs of a code and how often it repeats.
void add_runs(SequenceStore& store, std::initializer_list<std::pair<std::int32_t, std::size_t>> runs) {
    for (const auto& [code, count] : runs) store.codes.insert(store.codes.end(), count, code);
    store.close(store.codes.size() - store.bounds.back());
}

TEST(HmmInference, AgreesWithEnumeratingAllPaths) {
    Random random(1);
    for (const Family family : oracle::families) {
        for (const std::size_t states : {1, 2, 3, 4}) {
            const Model model = oracle::random_model(random, family, states, 0.7);
            expect_answers(model, oracle::random_sequences(random, model, {1, 6, 0, 2, 5}).view(),
                           oracle::by_enumeration);
        }
    }
}

TEST(HmmInference, BreaksTiesTowardsLowStates) {
    Random random(2);
    const Model model = from_json(R"({"kind": "categorical", "start": [0.25, 0.25, 0.5],
        "transition": [[0.25, 0.5, 0.25], [0.5, 0.25, 0.25], [0.25, 0.25, 0.5]],
        "emission": [[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]]})");
    const std::vector<std::size_t> lengths(30, 6);
    expect_answers(model, oracle::random_sequences(random, model, lengths, 0.3).view(),
                   oracle::by_enumeration);

    Model flat = oracle::random_model(random, Family::categorical, 70);
    for (auto* values : {&flat.start, &flat.transition}) std::ranges::fill(*values, 1.0 / 70);
    std::ranges::fill(flat.emission, 0.2);
    EXPECT_EQ(on_device(Task::path, flat, oracle::random_sequences(random, flat, {9}).view()).path,
              std::vector(9, 1));
}

// Each width of a team of lanes, the step to a matrix product, its tiles, and more than one warp for a
// vector.
TEST(HmmInference, AgreesWithLogarithmsAtEveryNumberOfStates) {
    Random random(3);
    for (const std::size_t states : {2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129}) {
        const Model model = oracle::random_model(random, oracle::families[states % 5], states);
        expect_answers(model, oracle::random_sequences(random, model, {3, 11, 1, 0, 7}).view());
    }
}

TEST(HmmInference, AgreesWithLogarithmsInEveryInstructionSet) {
    if (test::gpu_is_under_test()) GTEST_SKIP() << "they are the CPU's";
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        Random random(10);
        for (const Family family : oracle::families) {
            const Model model = oracle::random_model(random, family, 11);
            expect_answers(model, oracle::random_sequences(random, model, {9, 4}).view());
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(HmmInference, AgreesWithLogarithmsOnManyUnevenRows) {
    Random random(4);
    for (const std::size_t states : {6, 35}) {
        std::vector<std::size_t> lengths(270);
        for (std::size_t& length : lengths) length = random() % 7;
        const Model model = oracle::random_model(random, Family::categorical, states);
        expect_answers(model, oracle::random_sequences(random, model, lengths).view());
    }
}

TEST(HmmInference, AgreesWithLogarithmsWhetherSparseOrNot) {
    Random random(5);
    for (const auto& [states, density] : {std::pair{40, 0.06}, {40, 0.15}, {300, 0.01}, {300, 0.1}}) {
        const Model model = oracle::random_model(random, Family::diagonal_gaussian, states, density);
        EXPECT_EQ(ModelTables(model).is_sparse(), density < 0.125);
        expect_answers(model, oracle::random_sequences(random, model, {9, 2, 4}).view());
    }
}

TEST(HmmInference, CutsLongSequencesWithoutChangingAnAnswer) {
    Random random(6);
    for (const Family family : {Family::categorical, Family::full_gaussian}) {
        const Model model = oracle::random_model(random, family, 3);
        const std::vector<std::size_t> lengths = {longest_chunk, 5, 2 * longest_chunk + 1, longest_chunk + 1};
        expect_answers(model, oracle::random_sequences(random, model, lengths).view());
    }
}

TEST(HmmInference, CutsLongSequencesOfManyStates) {
    Random random(6);
    for (const double density : {1.0, 0.07}) {
        const Model model = oracle::random_model(random, Family::categorical, 33, density);
        expect_answers(model, oracle::random_sequences(random, model, {longest_chunk + 2}).view());
    }
}

// While nothing is seen these models forget nothing, so every guess fails, for one round or for all of them.
TEST(HmmInference, CorrectsWrongGuesses) {
    for (const std::string_view transition : {"[[0.9999, 0.0001], [0.0002, 0.9998]]", "[[0, 1], [1, 0]]"}) {
        SequenceStore store;
        add_runs(store, {{2, 3}, {missing_code, 7 * longest_chunk}, {2, 1}});
        add_runs(store, {{2, 9}, {missing_code, longest_chunk}, {1, 1}});
        expect_answers(two_coins(transition), store.view());
    }
}

// Here each round of corrections shrinks the error, but it takes many.
TEST(HmmInference, CorrectsGuessesOfAModelThatForgetsSlowly) {
    SequenceStore store;
    add_runs(store, {{2, 3}, {missing_code, 20 * longest_chunk}, {1, 1}});
    expect_answers(two_coins("[[0.9995, 0.0005], [0.001, 0.999]]"), store.view());
}

// The evidence at either end must cross enough chunks for a scan to be quicker than correcting each in turn.
TEST(HmmInference, ScansModelsThatNeverForget) {
    for (const std::string_view transition :
         {"[[1, 0], [0, 1]]", "[[0, 1], [1, 0]]", "[[0.9999, 0.0001], [0, 1]]"}) {
        SequenceStore store;
        add_runs(store, {{2, 3}, {missing_code, 27 * longest_chunk}, {1, 9}});
        expect_answers(two_coins(transition), store.view());
    }
    // The first state grows faint, and the last symbol may show that it was never left.
    const Model model = from_json(R"({"kind": "categorical", "start": [1, 0, 0],
        "transition": [[0.9, 0.1, 0], [0, 0.5, 0.5], [0, 0, 1]], "emission": [[0.5, 0.4, 0.1], [1, 0, 0], [0.4, 0.6, 0]]})");
    for (const std::int32_t last : {2, 3}) {
        SequenceStore store;
        add_runs(store, {{1, 7 * longest_chunk}, {2, 7 * longest_chunk}, {last, 1}});
        expect_answers(model, store.view());
    }
}

TEST(HmmInference, KeepsAStateThatUnderflowsAndThenMatters) {
    const Model model = two_coins("[[1, 0], [0, 1]]");
    SequenceStore store;
    add_runs(store, {{1, 400}, {2, 800}});
    add_runs(store, {{1, 3}});
    add_runs(store, {{1, 1000}, {2, 1100}});
    expect_answers(model, store.view());
    EXPECT_NEAR(on_device(Task::likelihood, model, store.view()).log_likelihoods[0], -1006.016, 1e-3);
}

TEST(HmmInference, SurvivesOutliersAndTinyTransitions) {
    Random random(7);
    for (const std::size_t states : {3, 40, 140}) {
        Model model = oracle::random_model(random, Family::diagonal_gaussian, states, 0.2);
        SequenceStore store = oracle::random_sequences(random, model, {12, 12, 3}, 0);
        for (const std::size_t i : {0, 5, 17, 40}) store.numbers[i] = 90;
        expect_answers(model, store.view());
        std::ranges::replace(model.transition, 0.0, 1e-300);
        expect_answers(model, store.view());
    }
}

TEST(HmmInference, FindsImpossibleSequences) {
    const Model model =
        from_json(R"({"kind": "categorical", "start": [1, 0], "transition": [[0.5, 0.5], [0, 1]],
                                      "emission": [[1, 0, 0], [0, 1, 0]]})");
    SequenceStore store;
    add_runs(store, {{2, 1}});
    add_runs(store, {{1, 2}, {2, 2}});
    add_runs(store, {{1, 1}, {3, 1}, {2, 1}});
    add_runs(store, {{1, 1}, {2, 1}, {missing_code, longest_chunk}, {1, 1}});
    expect_answers(model, store.view());
}

TEST(HmmInference, HoldsFewStepsAtATime) {
    Random random(8);
    const Model model = oracle::random_model(random, Family::poisson, 16);
    const SequenceStore store = oracle::random_sequences(random, model, {10 * longest_chunk});
    const Result expected =
        test::on_cpu(1, [&](Cpu& cpu) { return infer_with(cpu, Task::path, model, store.view()); });
    // All of the trellis and emissions would take more than 5MB.
    constexpr std::size_t room = std::size_t{3} << 20;
    const std::size_t limit = host_budget().limit();
    host_budget().set_limit(host_budget().used() + room);
    Result actual;
    EXPECT_NO_THROW(actual = on_device(Task::path, model, store.view(), room));
    host_budget().set_limit(limit);
    EXPECT_EQ(actual.path, expected.path);
}

TEST(HmmInference, ScoresAGivenPath) {
    Random random(9);
    for (const Family family : oracle::families) {
        PreparedModel prepared(oracle::random_model(random, family, 2));
        const SequenceStore store = oracle::random_sequences(random, prepared.model(), {3}, 0.3);
        double total = 0;
        for (std::int32_t bits = 0; bits < 8; ++bits) {
            const std::int32_t path[] = {1 + bits % 2, 1 + bits / 2 % 2, 1 + bits / 4};
            total += std::exp(test::on_cpu(
                1, [&](Cpu& cpu) { return solve(cpu, PathScoreRequest{prepared, store.view(), path}); }));
        }
        const oracle::Matrix emissions = oracle::log_emissions(prepared.model(), store.view(), 0);
        EXPECT_NEAR(std::log(total), oracle::by_enumeration(prepared.model(), emissions).log_likelihood,
                    1e-11);
    }
}

}  // namespace
}  // namespace shoal::hmm
