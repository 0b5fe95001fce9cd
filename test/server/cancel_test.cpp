#include <gtest/gtest.h>

#include <chrono>
#include <regex>
#include <thread>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr Milliseconds promised = 250ms;

// Signals a statement after `delay`, and returns how long it then took to end with the SQLSTATE and to
// release its locks. A busy machine can only add to that, so a slow try is repeated.
Milliseconds response_time(const std::string& sql, Milliseconds delay, const std::string& signal,
                           const std::string& sqlstate) {
    Connection admin;
    Milliseconds best = 1h;
    for (int tries = 0; tries < 3 && best > promised; ++tries) {
        Connection session;
        session.value("SET shoal.threads = 1");
        session.send(sql);
        std::this_thread::sleep_for(delay);
        const auto start = Clock::now();
        admin.value("SELECT " + signal + "(" + session.pid() + ")");
        const Outcome outcome = session.finish();
        const std::string locks = "SELECT count(*) FROM pg_locks WHERE pid = " + session.pid();
        EXPECT_TRUE(eventually([&] { return admin.value(locks) == "0"; }));
        best = std::min<Milliseconds>(best, Clock::now() - start);
        EXPECT_EQ(outcome.sqlstate, sqlstate) << outcome.message;
    }
    return best;
}

// Times a statement out after each of these shares of its running time, and requires that it is cancelled
// promptly. Running times vary, so a statement that finishes in time is tried again with a shorter timeout.
void expect_prompt_timeouts(Connection& session, const std::string& sql,
                            std::initializer_list<double> shares) {
    const auto first_start = Clock::now();
    session.value(sql);
    Milliseconds whole = Clock::now() - first_start;
    for (const double share : shares) {
        Milliseconds late = 1h;
        for (int tries = 0; tries < 5 && late > promised; ++tries) {
            const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(share * whole);
            const auto start = Clock::now();
            const Outcome outcome = session.attempt(
                "SET LOCAL statement_timeout = " + std::to_string(timeout.count()) + ";" + sql);
            const Milliseconds time = Clock::now() - start;
            if (outcome.sqlstate.empty()) {
                whole = std::min(whole, time) / 2;
            } else {
                ASSERT_EQ(outcome.sqlstate, "57014") << outcome.message;
                late = time - timeout;
            }
        }
        EXPECT_LE(late.count(), promised.count()) << "It was cancelled late, or never, at " << share;
    }
}

class EveryPhase : public testing::TestWithParam<JobStatement> {};

TEST_P(EveryPhase, TimesOutPromptlyAndTheConnectionWorksAfterwards) {
    Connection session;
    session.value("SET shoal.threads = 1");
    const std::string answer = session.value(GetParam().on("small"));
    expect_prompt_timeouts(session, GetParam().on("large"), {0.1, 0.3, 0.5, 0.7});
    EXPECT_EQ(session.value(GetParam().on("small")), answer);
}

INSTANTIATE_TEST_SUITE_P(Cancel, EveryPhase, testing::ValuesIn(every_job()),
                         testing::PrintToStringParamName());

// Its time goes into filling and copying matrices of 134 MB.
TEST(Cancel, TrainingTheMostStatesTimesOutPromptly) {
    Connection session;
    session.value("SET shoal.threads = 1");
    expect_prompt_timeouts(
        session,
        R"(SELECT hmm_baum_welch('{1, 2, 2, 3}'::int[], 4096, '{"max_iter": 1, "restarts": 1}') IS NULL)",
        {0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75});
}

TEST(Cancel, SharingRowsAndFillingATableTimeOutPromptly) {
    Connection session;
    session.value("SET shoal.threads = 2; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0");
    const std::string query = "SELECT ST_AsText(geom), gpu_components(id, id) OVER () FROM large_points";
    expect_prompt_timeouts(session, "CREATE TABLE filled AS " + query + "; DROP TABLE filled",
                           {0.1, 0.2, 0.6});
    EXPECT_EQ(session.value("SELECT count(*) FROM pg_ls_tmpdir()"), "0");
}

// Consecutive rows share one copy of their key, so this takes little memory.
TEST(Cancel, SortingLongKeysTimesOutPromptly) {
    Connection session;
    session.value("SET shoal.threads = 1");
    expect_prompt_timeouts(session, R"(
        SELECT gpu_kdistance(id, 1) OVER (
            PARTITION BY CASE WHEN id % 4000 > 0 THEN repeat('x', 400000) ELSE repeat('x', 400001) END)
        FROM generate_series(1, 16000) id LIMIT 1)",
                           {0.3, 0.5});
}

TEST(Cancel, ReadingFromAColdDiskTimesOutPromptly) {
    const Cluster cluster;
    shell("install -m 755 $SLOW_DISK_MODULE " + cluster.folder() + "/slow_disk.so");
    cluster.create();
    cluster.start("LD_PRELOAD=$PWD/slow_disk.so");
    Connection session(cluster.address() + " dbname=postgres");
    // So large a table does not stay in the shared buffers.
    session.value(R"(
        CREATE EXTENSION pg_shoal CASCADE;
        CREATE TABLE cold AS SELECT id, repeat('x', 1500) AS filler FROM generate_series(1, 30000) id)");
    const std::string sql = "SELECT gpu_kdistance(id, 2) OVER () FROM cold LIMIT 1";
    session.value("SET shoal.threads = 1;" + sql);
    cluster.run("touch data/slow");
    const auto start = Clock::now();
    EXPECT_EQ(session.attempt("SET LOCAL statement_timeout = 100;" + sql).sqlstate, "57014");
    EXPECT_LE(Milliseconds(Clock::now() - start).count(), 100 + promised.count());
}

class EndlessJob : public testing::TestWithParam<JobStatement> {};

// The first delay falls where a GPU is being opened.
TEST_P(EndlessJob, IsCancelledPromptly) {
    for (const auto delay : {200ms, 1500ms}) {
        const auto time = response_time(GetParam().pattern, delay, "pg_cancel_backend", "57014");
        EXPECT_LE(time.count(), promised.count()) << delay.count();
        std::cout << "cancelled in " << time.count() << " ms\n";
    }
}

TEST_P(EndlessJob, IsTerminatedPromptly) {
    for (const auto delay : {200ms, 1200ms}) {
        const auto time = response_time(GetParam().pattern, delay, "pg_terminate_backend", "57P01");
        EXPECT_LE(time.count(), promised.count()) << delay.count();
    }
}

INSTANTIATE_TEST_SUITE_P(Cancel, EndlessJob, testing::ValuesIn(endless_jobs()),
                         testing::PrintToStringParamName());

TEST(Cancel, ASlowGpuDriverDelaysNeitherACancelNorATermination) {
    if (!has_cuda()) GTEST_SKIP() << "This test needs a build with CUDA.";
    const std::string sql =
        "SET shoal.device = gpu; SET shoal_test.fault = 'slow start';" + job_named("points").on("small");
    EXPECT_LE(response_time(sql, 200ms, "pg_cancel_backend", "57014").count(), promised.count());
    EXPECT_LE(response_time(sql, 200ms, "pg_terminate_backend", "57P01").count(), promised.count());
}

TEST(Cancel, LongCallReportsProgressAndOutlivesHarmlessInterrupts) {
    Connection session;
    Connection admin;
    session.value("SET shoal.progress_interval = 100");
    session.send(endless_jobs().front().pattern);
    const auto has_notices = [&](std::size_t count) {
        return eventually([&] { return session.is_busy() && session.notices().size() >= count; });
    };
    ASSERT_TRUE(has_notices(3));
    // Dropping a database waits for every backend to answer a barrier.
    admin.value("CREATE DATABASE passing");
    admin.value("DROP DATABASE passing");
    ASSERT_TRUE(has_notices(session.notices().size() + 1));
    EXPECT_TRUE(std::regex_search(session.notices().back(),
                                  std::regex("st_gpu_cocluster: [a-zA-Z ]+, [0-9]+% done")));
    admin.value("SELECT pg_cancel_backend(" + session.pid() + ")");
    EXPECT_EQ(session.finish().sqlstate, "57014");
}

// An interrupt stops a short step, which then runs again from its start.
TEST(Cancel, ShortStepsOutliveHarmlessInterrupts) {
    const std::string components_of_four_links = R"(
        SELECT count(DISTINCT component)
        FROM (SELECT gpu_components((i / 4 * 4)::text, i::text) OVER () AS component
              FROM generate_series(0, 99999) i) labelled)";
    Connection calm;
    Connection session;
    session.value("SET client_connection_check_interval = 1");
    for (int round = 0; round < 60; ++round) EXPECT_EQ(session.value(components_of_four_links), "25000");
    for (const JobStatement& job : every_job())
        EXPECT_EQ(session.value(job.on("small")), calm.value(job.on("small"))) << job;
}

TEST(Cancel, FastShutdownDuringAJobIsClean) {
    const Cluster cluster;
    cluster.create();
    cluster.start();
    Connection session(cluster.address() + " dbname=postgres");
    create_small_tables(session);
    session.value("SET shoal.progress_interval = 700");
    const std::size_t earlier_notices = session.notices().size();
    session.send(
        R"(SELECT hmm_baum_welch(obs, 40, '{"max_iter": 100000000, "tol": 0}') FROM small_sequences)");
    ASSERT_TRUE(eventually([&] { return session.is_busy() && session.notices().size() > earlier_notices; }));
    cluster.stop();
    EXPECT_EQ(session.finish().sqlstate, "57P01");
    EXPECT_EQ(cluster.run("pg_controldata data | sed -n 's/^Database cluster state: *//p'"), "shut down");
    EXPECT_EQ(cluster.run("grep -c 'terminated by signal' log || true"), "0");
}

}  // namespace
}  // namespace shoal::test
