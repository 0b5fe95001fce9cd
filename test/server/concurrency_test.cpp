#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

constexpr int default_max_gpu_sessions = 4;

// Returns the number of processes that the driver lists on the card.
int gpu_contexts() {
    return std::stoi(shell("nvidia-smi --query-compute-apps=pid --format=csv,noheader | wc -l"));
}

std::string answer_on_cpu(const std::string& sql) {
    return Connection().value("SET shoal.device = cpu; SET max_parallel_workers_per_gather = 0;" + sql);
}

// A backend outlives its connection for as long as it takes to close the GPU.
class Concurrency : public testing::Test {
protected:
    void SetUp() override { await_an_idle_gpu(); }
    void TearDown() override { await_an_idle_gpu(); }

    static void await_an_idle_gpu() {
        ASSERT_TRUE(!gpu_is_under_test() || eventually([] { return gpu_contexts() == 0; }));
    }
};

TEST_F(Concurrency, SixtyFourConnectionsGetTheRightAnswers) {
    const bool has_gpu = gpu_is_under_test();
    std::deque<Connection> sessions(64);
    const auto job_of = [](std::size_t i) { return every_job()[i % every_job().size()].on("small"); };
    for (std::size_t i = 0; i < sessions.size(); ++i) {
        sessions[i].send("SET shoal.device = auto; SET shoal.threads = " +
                         std::string(has_gpu ? "1;" + job_worth_a_gpu(16) : "3;") + job_of(i));
    }
    int most = 0;
    do {
        if (has_gpu) most = std::max(most, gpu_contexts());
    } while (has_gpu && std::ranges::any_of(sessions, &Connection::is_busy));
    for (std::size_t i = 0; i < sessions.size(); ++i) {
        const Outcome outcome = sessions[i].finish();
        EXPECT_EQ(outcome.value, answer_on_cpu(job_of(i))) << job_of(i) << outcome.message;
    }
    EXPECT_EQ(most, has_gpu ? default_max_gpu_sessions : 0);
}

TEST_F(Concurrency, AnIdleContextIsClosedAfterTheTimeout) {
    if (!gpu_is_under_test()) GTEST_SKIP();
    const std::string sql = job_named("points").on("small");
    Connection session;
    const std::string answer = session.value("SET shoal.gpu_idle_timeout = 0;" + sql);
    EXPECT_EQ(gpu_contexts(), 1);
    session.value("SET shoal.gpu_idle_timeout = 100;" + sql);
    EXPECT_TRUE(eventually([] { return gpu_contexts() == 0; }));
    EXPECT_EQ(session.value(sql), answer);
}

// A worker's batch of narrow rows spans many pages. The forecast must not count it as the rows of one page.
TEST_F(Concurrency, ASmallJobThatWorkersReadOpensNoContext) {
    if (!gpu_is_under_test()) GTEST_SKIP();
    Connection session;
    session.value("CREATE TABLE narrow AS SELECT generate_series(1, 1000000) AS n; ANALYZE narrow");
    const std::string sql =
        "SELECT count(c) FROM (SELECT gpu_dbscan(n, 1, 2) OVER () AS c FROM narrow) labelled";
    EXPECT_EQ(session.value("SET shoal.device = auto; SET shoal.threads = 8;" + sql), "1000000");
    EXPECT_EQ(gpu_contexts(), 0);
    session.value("DROP TABLE narrow");
}

// A NULL key ends the statement before any job runs, so only the forecast can have opened the GPU.
TEST_F(Concurrency, ALargeTableWithoutStatisticsOpensTheGpuBeforeItIsRead) {
    if (!gpu_is_under_test()) GTEST_SKIP();
    Connection().value(R"(
        CREATE TABLE fresh (id int, geom geometry) PARTITION BY HASH (id);
        CREATE TABLE fresh_part PARTITION OF fresh FOR VALUES WITH (MODULUS 1, REMAINDER 0)
            WITH (autovacuum_enabled = off);
        INSERT INTO fresh SELECT NULL, ST_Point(i, 0) FROM generate_series(1, 300000) i;
        CREATE VIEW fresh_view AS TABLE fresh)");
    for (const std::string table : {"fresh_part", "fresh", "fresh_view"}) {
        await_an_idle_gpu();
        Connection session;
        session.value("SET shoal.device = auto; SET shoal.threads = 1");
        const std::string sql = "SELECT st_gpu_cocluster(t, t) FROM CAST('" + table + "' AS regclass) t";
        EXPECT_EQ(session.attempt(sql).sqlstate, "22004");
        EXPECT_TRUE(eventually([] { return gpu_contexts() == 1; })) << table;
    }
    Connection().value("DROP TABLE fresh CASCADE");
}

TEST_F(Concurrency, OneIdleHolderGivesWayToALargeJob) {
    if (!gpu_is_under_test()) GTEST_SKIP();
    const std::string sql = job_named("points").on("small");
    std::deque<Connection> holders(default_max_gpu_sessions);
    for (Connection& holder : holders) holder.value("SET shoal.gpu_idle_timeout = 0;" + sql);
    std::this_thread::sleep_for(std::chrono::milliseconds(500));

    Connection newcomer;
    EXPECT_EQ(newcomer.value("SET shoal.device = auto; SET shoal.threads = 1;" + job_worth_a_gpu(24)), "24");
    EXPECT_EQ(newcomer.value("SELECT device FROM shoal_last_run()"), "gpu");
    EXPECT_EQ(gpu_contexts(), default_max_gpu_sessions);
    for (Connection& holder : holders) EXPECT_EQ(holder.value(sql), answer_on_cpu(sql));
}

TEST_F(Concurrency, BusyHoldersKeepTheirSlotsFromOtherDatabasesToo) {
    if (!gpu_is_under_test()) GTEST_SKIP();
    Connection other("dbname=postgres");
    other.value("CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE");
    std::deque<Connection> holders(default_max_gpu_sessions);
    for (Connection& holder : holders) {
        holder.send(
            R"(SELECT hmm_baum_welch(obs, 40, '{"max_iter": 100000000, "tol": 0}') FROM small_sequences)");
    }
    EXPECT_TRUE(eventually([] { return gpu_contexts() == default_max_gpu_sessions; }));

    const Outcome refused = other.attempt("SELECT gpu_dbscan(ST_Point(0, 0), 1, 1) OVER ()");
    EXPECT_EQ(refused.sqlstate, "53400");
    EXPECT_NE(refused.message.find("shoal.max_gpu_sessions"), std::string::npos);
    for (Connection& holder : holders) other.value("SELECT pg_cancel_backend(" + holder.pid() + ")");
    for (Connection& holder : holders) EXPECT_EQ(holder.finish().sqlstate, "57014");
}

TEST_F(Concurrency, ParallelWorkersChangeNothing) {
    Connection session;
    session.value(
        "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;"
        "SET max_parallel_workers_per_gather = 4; SET parallel_leader_participation = off");
    for (const JobStatement& job : every_job()) {
        EXPECT_EQ(session.value(job.on("small")), answer_on_cpu(job.on("small"))) << job;
    }
    EXPECT_EQ(session.value(job_named("clusters").on("large")),
              answer_on_cpu(job_named("clusters").on("large")));
    // A user's function that takes ours into a worker.
    session.value(R"(
        CREATE FUNCTION last_state(obs int[], model hmm_model) RETURNS int LANGUAGE plpgsql PARALLEL SAFE
        AS 'BEGIN RETURN (hmm_viterbi(obs, model))[cardinality(obs)]; END')");
    const std::string wrapped = "SELECT sum(last_state(obs, model)) FROM small_sequences, small_model";
    EXPECT_EQ(session.value(wrapped), answer_on_cpu(wrapped));
}

TEST_F(Concurrency, WorksBehindATransactionPooler) {
    const Cluster pooler;
    pooler.run(std::string("printf '%s\\n' '[databases]' '* = user=postgres host=") + std::getenv("PGHOST") +
               R"(' \
        '[pgbouncer]' "unix_socket_dir = $PWD" 'listen_port = 5432' 'auth_type = any' 'pool_mode = transaction' \
        'default_pool_size = 3' 'pidfile = pid' 'logfile = log' >settings
        PATH=$PATH:/usr/sbin pgbouncer --daemon settings)");
    ASSERT_TRUE(eventually([&] { return PQping(pooler.address().c_str()) == PQPING_OK; }));
    std::deque<Connection> clients;
    for (const JobStatement& job : every_job()) clients.emplace_back(pooler.address()).send(job.on("small"));
    for (std::size_t i = 0; i < clients.size(); ++i) {
        EXPECT_EQ(clients[i].finish().value, answer_on_cpu(every_job()[i].on("small"))) << every_job()[i];
    }
    pooler.run("kill $(cat pid)");
}

}  // namespace
}  // namespace shoal::test
