#include <gtest/gtest.h>

#include <deque>

#include "engine/devices.hpp"
#include "engine/engines/hmm/training/training_oracles.hpp"
#include "engines/hmm/training/batch/batch_training.hpp"

namespace shoal::hmm {
namespace {

using oracle::Random;

class HmmBatch : public testing::Test {
protected:
    void add(Model model, SequenceStore store, const TrainingOptions& options) {
        const Row& row = rows_.emplace_back(Row{std::move(model), std::move(store), options});
        requests.push_back({row.model, row.store.view(), row.options, {}});
    }

    BatchTrainingResult train(std::size_t gpu_memory = 0) const {
        return test::on_device([&](auto& device) { return solve(device, BatchTrainingRequest{requests}); },
                               gpu_memory);
    }

    void expect_single_fits(const BatchTrainingResult& results) const {
        ASSERT_EQ(results.size(), requests.size());
        for (std::size_t i = 0; i < requests.size(); ++i) {
            SCOPED_TRACE(concat("row ", i));
            const TrainingResult alone =
                test::on_cpu(1, [&](Cpu& cpu) { return solve(SweepDevice(cpu), requests[i]); });
            const auto& [model, has_collapsed_state] = std::get<TrainingResult>(results[i]);
            oracle::expect_close(model, alone.model, 1e-8);
            EXPECT_NEAR(model.fit->log_likelihood, alone.model.fit->log_likelihood,
                        1e-9 * std::abs(model.fit->log_likelihood));
            EXPECT_EQ(model.fit->iterations, alone.model.fit->iterations);
            EXPECT_EQ(has_collapsed_state, alone.has_collapsed_state);
        }
    }

    Random random{1};
    std::vector<TrainingRequest> requests;

private:
    struct Row {
        Model model;
        SequenceStore store;
        TrainingOptions options;
    };

    std::deque<Row> rows_;
};

TEST_F(HmmBatch, UpdatesEveryFamilyAsTheTextbookDoes) {
    for (const Family family : oracle::families) {
        for (const std::size_t states : {1, 3, 4, 5, 8}) {
            const Model model = oracle::random_model(random, family, states);
            add(model,
                oracle::random_sequences(random, model, {130, 0, 1, 40},
                                         oracle::has_matrices(model) ? 0 : 0.1),
                oracle::updates(1));
        }
    }
    const BatchTrainingResult results = train();
    for (std::size_t i = 0; i < requests.size(); ++i)
        oracle::expect_close(std::get<TrainingResult>(results[i]).model,
                             oracle::updated(requests[i].model, requests[i].sequences), 1e-9);
}

TEST_F(HmmBatch, MakesTheSearchOfASingleFit) {
    TrainingOptions options = oracle::updates(3);
    for (const Family family : oracle::families) {
        const Model truth = oracle::random_model(random, family, 2);
        options.restarts = family == Family::diagonal_gaussian ? 20 : 4;
        options.stationary_start = !options.stationary_start.value_or(false);
        add(family == Family::scores ? truth : oracle::outline_of(truth),
            oracle::random_sequences(random, truth, {150}, 0), options);
    }
    // This row is long enough to be screened on a sample.
    const Model truth = oracle::random_model(random, Family::categorical, 2);
    add(oracle::outline_of(truth), oracle::random_sequences(random, truth, {17000}), options);
    expect_single_fits(train());
}

TEST_F(HmmBatch, TrainsAloneWhatOneThreadCannotSweep) {
    for (const auto& [family, states, length] : {std::tuple{Family::poisson, 9, 100},
                                                 {Family::full_gaussian, 2, 100},
                                                 {Family::categorical, 2, 70000}}) {
        const Model model = oracle::random_model(random, family, states);
        add(model, oracle::random_sequences(random, model, {static_cast<std::size_t>(length)}),
            oracle::updates(1));
    }
    // In one order the forward sweep nears underflow, and in the other the backward one.
    for (const int first : {1, 2}) {
        SequenceStore store;
        store.codes.assign(300, first);
        store.codes.resize(first == 1 ? 601 : 599, 3 - first);
        store.close(store.codes.size());
        add(from_json(
                R"({"kind": "categorical", "start": [0.5, 0.5], "transition": [[1, 0], [0, 1]], "emission": [[0.9, 0.1], [0.1, 0.9]]})"),
            store, oracle::updates(1));
    }
    expect_single_fits(train());
}

TEST_F(HmmBatch, GivesABadRowItsErrorAndTrainsTheOthers) {
    const Model model = from_json(
        R"({"kind": "poisson", "start": [0.5, 0.5], "transition": [[0.5, 0.5], [0.5, 0.5]], "rates": [0, 0]})");
    for (const Vector<double>& counts :
         {Vector<double>{}, {0}, {missing_number, missing_number}, {0, 1}, {0, 0}})
        add(model, {{0, counts.size()}, {}, counts}, {});
    const BatchTrainingResult results = train();
    for (std::size_t i = 0; i < 4; ++i)
        EXPECT_EQ(std::get<Error>(results[i]).state, sqlstate::data_exception);
    EXPECT_NEAR(std::get<TrainingResult>(results[4]).model.fit->log_likelihood, 0, 1e-12);
}

TEST_F(HmmBatch, CountsEveryColumnForWhichOneFamilyStands) {
    TrainingOptions options;
    options.emission = Family::columns;
    options.columns = {ColumnFamily::student_t};
    Model one = options.outline(Job(), Family::columns);
    one.states = 2;
    one.dimensions = 500;
    Model listed = one;
    listed.column_families.assign(one.dimensions, ColumnFamily::student_t);
    const SequenceStore store{{0, 2}, {}, Vector<double>(2 * one.dimensions, 0)};
    add(one, store, options);
    add(listed, store, options);
    EXPECT_EQ(lockstep_bytes(requests[0]), lockstep_bytes(requests[1]));
    EXPECT_EQ(estimate(requests[0]).cpu_seconds, estimate(requests[1]).cpu_seconds);
    EXPECT_FALSE(is_small_fit(requests[0]));
}

TEST_F(HmmBatch, GivesASingleTinyFitItsResultsAndErrors) {
    for (const Family family : oracle::families) {
        const Model model = oracle::random_model(random, family, 3);
        add(model, oracle::random_sequences(random, model, {100, 20}), oracle::updates(3));
    }
    const auto alone = [&](std::size_t i) {
        return test::on_cpu(2, [&](Cpu& cpu) { return solve(cpu, requests[i]); });
    };
    const BatchTrainingResult results =
        test::on_cpu(2, [&](Cpu& cpu) { return solve(cpu, BatchTrainingRequest{requests}); });
    for (std::size_t i = 0; i < requests.size(); ++i)
        EXPECT_EQ(to_binary(alone(i).model), to_binary(std::get<TrainingResult>(results[i]).model));
    add(from_json(R"({"kind": "poisson", "start": [1], "transition": [[1]], "rates": [0]})"),
        {{0, 2}, {}, {0, 1}}, {});
    EXPECT_THROW(alone(requests.size() - 1), Error);
}

TEST_F(HmmBatch, GivesTheSameBitsOnAnyThreadsAndInLittleMemory) {
    TrainingOptions options = oracle::updates(4);
    options.restarts = 3;
    for (int row = 0; row < 100; ++row) {
        const Model truth = oracle::random_model(random, Family::diagonal_gaussian, 2);
        add(oracle::outline_of(truth), oracle::random_sequences(random, truth, {40 + random() % 40}),
            options);
    }
    const BatchTrainingResult expected =
        test::on_cpu(1, [&](Cpu& cpu) { return solve(cpu, BatchTrainingRequest{requests}); });
    const std::size_t limit = host_budget().limit();
    host_budget().set_limit(host_budget().used() + (std::size_t{1} << 20));
    const BatchTrainingResult actual = train(std::size_t{512} << 10);
    host_budget().set_limit(limit);
    for (std::size_t i = 0; i < requests.size(); ++i)
        EXPECT_EQ(to_binary(std::get<TrainingResult>(actual[i]).model),
                  to_binary(std::get<TrainingResult>(expected[i]).model));
}

}  // namespace
}  // namespace shoal::hmm
