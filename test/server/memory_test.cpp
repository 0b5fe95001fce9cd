#include <gtest/gtest.h>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

class Limits : public testing::TestWithParam<JobStatement> {};

TEST_P(Limits, HostLimitIsAnErrorThatNamesIt) {
    Connection session;
    session.value("SET shoal.memory_limit = '256kB'");
    const Outcome outcome = session.attempt(GetParam().on("large"));
    // What works in batches may fit them to the limit.
    if (outcome.sqlstate.empty()) {
        EXPECT_EQ(session.value("SELECT peak_bytes <= 256 * 1024 FROM shoal_last_run()"), "t");
    } else {
        EXPECT_EQ(outcome.sqlstate, "53200");
        EXPECT_NE(outcome.message.find("shoal.memory_limit"), std::string::npos) << outcome.message;
    }
}

INSTANTIATE_TEST_SUITE_P(Memory, Limits, testing::ValuesIn(every_job()), testing::PrintToStringParamName());

TEST(Memory, AJobTooLargeForTheGpuFailsThereAndRunsOnTheCpuUnderAuto) {
    if (!gpu_is_under_test()) GTEST_SKIP();
    Connection session;
    const std::string sql = job_named("points").on("large");
    const std::string answer = session.value(sql);
    session.value("SET shoal.gpu_memory_limit = '1MB'");
    const Outcome outcome = session.attempt(sql);
    EXPECT_EQ(outcome.sqlstate, "53200");
    EXPECT_NE(outcome.message.find("shoal.gpu_memory_limit"), std::string::npos) << outcome.message;
    session.value("SET shoal.device = auto; SET shoal.threads = 1");
    EXPECT_EQ(session.value(sql), answer);
    EXPECT_EQ(
        session.value("SELECT device = 'cpu' AND reason ~ 'shoal.gpu_memory_limit' FROM shoal_last_run()"),
        "t");
}

struct Footprint {
    long resident_kb;
    std::string descriptors;
    std::string peaks;
};

Footprint footprint_of(Connection& session) {
    const std::string process = "/proc/" + session.pid();
    // What a trivial call holds at its peak includes all that earlier ones failed to give back.
    session.value("SELECT gpu_dbscan(ST_Point(0, 0), 1, 1) OVER ()");
    return {std::stol(shell("awk '/RssAnon/ {print $2}' " + process + "/status")),
            session.value("SELECT count(*) FROM pg_ls_dir('" + process + "/fd')"),
            session.value("SELECT (peak_bytes, peak_gpu_bytes) FROM shoal_last_run()")};
}

TEST(Memory, NothingLeaksOverTenThousandCalls) {
    Connection session;
    const std::string window =
        "SELECT gpu_dbscan(geom, 1, 4) OVER (PARTITION BY id % 2), "
        "hmm_viterbi_batch(ARRAY[1, 2], model) OVER () FROM small_points, small_model";
    std::vector<std::pair<std::string, std::string>> statements{
        {window + " LIMIT 1", ""},
        {"BEGIN; DECLARE abandoned CURSOR FOR " + window + "; FETCH 1 FROM abandoned; ROLLBACK", ""},
        {"SELECT st_gpu_overlaps('small_a', 'small_b') LIMIT 1", ""},
        {"SELECT gpu_dbscan(geom, 1 + id / 50, 4) OVER () FROM small_points", "22"},
        {"SELECT gpu_dbscan(ST_Translate(geom, 1 / (id - 50), 0), 1, 4) OVER () FROM small_points", "22"},
        {"SELECT * FROM st_gpu_cocluster('small_a', 'small_points')", "22"},
        {"SELECT hmm_viterbi_batch(obs || id + 2, model) OVER () FROM small_sequences, small_model", "22"},
    };
    for (const JobStatement& job : every_job()) statements.emplace_back(job.on("small"), "");
    const auto run = [&](std::size_t calls) {
        for (std::size_t i = 0; i < calls; ++i) {
            const auto& [sql, error_class] = statements[i % statements.size()];
            const Outcome outcome = session.attempt(sql);
            ASSERT_EQ(outcome.sqlstate.substr(0, 2), error_class) << sql << outcome.message;
        }
    };
    run(20 * statements.size());
    const Footprint before = footprint_of(session);
    run(10'000 / statements.size() * statements.size());
    const Footprint after = footprint_of(session);
    EXPECT_LT(after.resident_kb - before.resident_kb, 1024);
    EXPECT_EQ(after.descriptors, before.descriptors);
    EXPECT_EQ(after.peaks, before.peaks);
}

TEST(Memory, NothingLeaksOverRescansOfAColumnThatWasAddedWithADefault) {
    Connection session;
    session.value(R"(
        CREATE TEMP TABLE grown AS SELECT id FROM generate_series(1, 3) id;
        ALTER TABLE grown ADD v float8[] DEFAULT array_fill(0::float8, ARRAY[100]);
        BEGIN;
        DECLARE rescans CURSOR FOR
        SELECT d FROM generate_series(0, 30000) i, LATERAL (SELECT gpu_dbscan(v, i, 1) OVER () AS d FROM grown LIMIT 1) one)");
    const auto used_after = [&](const std::string& rows) {
        return std::stol(session.value(
            "MOVE " + rows + " IN rescans; SELECT sum(used_bytes) FROM pg_backend_memory_contexts"));
    };
    const long before = used_after("100");
    EXPECT_LT(used_after("20000") - before, 1 << 20);
}

TEST(Memory, RowsThatAreOnlyHeldSpillWhenAnotherCallNeedsTheMemory) {
    Connection session;
    session.value(R"(
        CREATE TEMP TABLE wide AS SELECT id, repeat(md5(id::text), 12) AS filler FROM generate_series(1, 13000) id;
        CREATE TEMP TABLE spots AS SELECT id, ST_Point(id % 170, id / 170) AS geom FROM generate_series(1, 30000) id;
        SET shoal.memory_limit = '13MB')");
    // The search starts while the window's first row is current, and in the second form amid a partition.
    for (const std::string start : {"1", "4321"}) {
        const std::string sql = R"(
            SELECT md5(string_agg(concat_ws(' ', filler, d, CASE WHEN id = )" +
                                start + R"( THEN (
                SELECT count(*) FROM gpu_knn('spots', k => 20 + 0 * id)) END, filler), ''))
            FROM (SELECT *, gpu_kdistance(id * id, 2) OVER (PARTITION BY id / 100 ORDER BY id) AS d FROM wide) measured)";
        const std::string expected = session.value("SET shoal.enable_scan = off;" + sql);
        EXPECT_EQ(session.value("SET shoal.enable_scan = on;" + sql), expected);
        EXPECT_EQ(session.value("SELECT peak_bytes <= 13 * 2 ^ 20 FROM shoal_last_run()"), "t");
    }
}

// Each call depends on the row, so the server runs it anew. The sizes are taken while the statement runs.
TEST(Memory, NothingPilesUpOverTheCallsOfOneStatement) {
    Connection session;
    session.value(R"(
        SET shoal.device = cpu;
        CREATE FUNCTION pg_temp.held() RETURNS numeric LANGUAGE plpgsql
        AS 'BEGIN RETURN (SELECT sum(used_bytes) FROM pg_backend_memory_contexts); END';
        CREATE TEMP TABLE two AS SELECT id, ST_MakeEnvelope(id, 0, id + 2, 1) AS geom FROM generate_series(1, 2) id;
        CREATE TEMP TABLE road AS SELECT 1 AS id, 'LINESTRING(0 0, 9 0)'::geometry AS geom)");
    for (const std::string source : {
             "shoal_tiles(ST_Point(i, 0), 1)",
             "(SELECT shoal_tiles(ST_Point(i, 0), 1))",
             "hmm_forecast(model, 1 + i % 2)",
             "hmm_segments(ARRAY[1 + i % 2])",
             "hmm_sample(model, 2, i)",
             "(SELECT hmm_viterbi(ARRAY[1 + i % 2], model), hmm_posterior(ARRAY[1 + i % 2], model))",
             R"((SELECT hmm_baum_welch(ARRAY[id, 1 + i % 2], model, '{"max_iter": 1, "tol": 0}') FROM two))",
             "(SELECT hmm_state(1 + (i + id) % 2, model) OVER (ORDER BY id) FROM two)",
             "gpu_knn('two', k => i)",
             "gpu_knn_text('two', k => i) WITH ORDINALITY",
             "(SELECT a.id FROM two a JOIN two b ON st_gpu_dwithin(a.geom, b.geom, i))",
             "gpu_dbscan_clusters('two', i, 1)",
             "st_gpu_cocluster('two', 'two', 0.5 / i)",
             "st_gpu_overlaps('two', 'two', 0.5 / i)",
             "st_gpu_changes('two', 'two', max_shift => 0.5 / i)",
             "(SELECT gpu_dbscan_detail(geom, i, 1) OVER (PARTITION BY id::text) FROM two)",
             "(SELECT gpu_hdbscan(ARRAY[i, id], 2) OVER (ORDER BY geom) FROM two)",
             "(SELECT st_gpu_cocluster_win(ST_Translate(geom, i, 0), id = 1) OVER () FROM two)",
             "(SELECT st_gpu_mapmatch(ST_Point(id, 1.0 / i), NULL, 'road') OVER (ORDER BY id) FROM two)",
         }) {
        for (const std::string plan_nodes : {"on", "off"}) {
            session.value("SET shoal.enable_scan = " + plan_nodes);
            const std::string growth = session.value(R"(
                SELECT max(held) - min(held)
                FROM (SELECT i, CASE WHEN i IN (1, 100, 1100) THEN pg_temp.held() END AS held,
                             (SELECT count(answer.*) FROM )" +
                                                     source + R"( answer)
                      FROM small_model, generate_series(1, 1100) i OFFSET 0) sizes
                WHERE count >= 0 AND i > 1)");
            EXPECT_LT(std::stol(growth), 16'000) << source << ", with plan nodes " << plan_nodes;
        }
    }
}

// PostgreSQL's own allocations and values stop at 1 GB.
TEST(Memory, InputsPastAGigabyteWork) {
    Connection session;
    session.value(R"(
        SET shoal.memory_limit = '8GB';
        CREATE TEMP VIEW discs AS
        SELECT id, ST_Translate((SELECT ST_Buffer(ST_Point(0, 0), 1, 100)), id % 500 * 3, id / 500 * 3) AS geom
        FROM generate_series(1, 175000) id;
        CREATE TEMP VIEW box AS SELECT 1 AS id, ST_MakeEnvelope(-2, 1.5, 4.5, 4.5) AS geom)");
    EXPECT_EQ(session.value("SELECT a_ids FROM st_gpu_cocluster('discs', 'box') WHERE relation = 'n:1'"),
              "{500,501}");
    EXPECT_EQ(session.value("SELECT peak_bytes > 2 ^ 30 FROM shoal_last_run()"), "t");
    EXPECT_EQ(session.value(R"(
        SELECT count(DISTINCT cluster) FROM (
            SELECT gpu_dbscan(array_fill((id % 3)::float8, ARRAY[16000]), 1, 2) OVER () AS cluster
            FROM generate_series(1, 8500) id) labelled)"),
              "3");
}

}  // namespace
}  // namespace shoal::test
