// Reading tables while other sessions change them, and on servers with unusual limits or extensions.
#include <gtest/gtest.h>

#include <atomic>
#include <sstream>
#include <thread>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

// Each test has a database of its own.
class Reading : public testing::Test {
protected:
    Reading() { session_.value("CREATE EXTENSION pg_shoal CASCADE"); }

    void wait_until_blocked(Connection& observer) const {
        ASSERT_TRUE(eventually(
            [&] { return observer.value("SELECT pg_blocking_pids(" + session_.pid() + ")") != "{}"; }));
    }

    struct Database {
        Database() { Connection().value("CREATE DATABASE reading"); }
        ~Database() { Connection().attempt("DROP DATABASE reading WITH (FORCE)"); }
    } database_;
    const std::string address_ = "dbname=reading";
    Connection session_{address_};
};

TEST_F(Reading, ATableFunctionThatWaitsForARewriteSeesTheNewRowsOrFails) {
    session_.value(R"(
        CREATE TABLE plain AS SELECT id, id::real AS x FROM generate_series(1, 5) id;
        CREATE TABLE parted (LIKE plain) PARTITION BY LIST (id);
        CREATE TABLE part PARTITION OF parted DEFAULT;
        INSERT INTO parted TABLE plain;
        CREATE VIEW viewed AS TABLE plain)");
    const std::string refill = " SELECT id, id FROM generate_series(1, 5) id";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"plain", "TRUNCATE plain; INSERT INTO plain" + refill},
        {"parted", "TRUNCATE part; INSERT INTO part" + refill},
        {"viewed", "TRUNCATE plain; INSERT INTO plain" + refill},
        {"parted", "ALTER TABLE parted ALTER x TYPE float8"},
    };
    Connection writer(address_);
    for (const auto& [table, change] : cases) {
        // The planner cannot tell which table a subquery names, so only the first form has its locks in time.
        for (const bool is_known_early : {true, false}) {
            const std::string source =
                is_known_early ? "'" + table + "'" : "(SELECT '" + table + "'::regclass)";
            session_.value("ALTER TABLE parted ALTER x TYPE real");
            writer.value("BEGIN;" + change);
            session_.send("SELECT sum(size) FROM gpu_dbscan_clusters(" + source + ", 1, 1, col => 'x')");
            wait_until_blocked(writer);
            writer.value("COMMIT");
            const Outcome outcome = session_.finish();
            EXPECT_EQ(is_known_early ? outcome.value : outcome.sqlstate, is_known_early ? "5" : "40001")
                << source << change;
        }
    }
}

TEST_F(Reading, APartitionThatIsAddedMeanwhileIsEmptyUnlessItReplacesAnother) {
    session_.value(R"(
        CREATE TABLE parted (id int, x real) PARTITION BY LIST (id);
        CREATE TABLE one PARTITION OF parted FOR VALUES IN (1);
        INSERT INTO parted VALUES (1, 1))");
    Connection writer(address_);
    const auto read_during = [&](const std::string& change) {
        writer.value("BEGIN; SELECT pg_advisory_xact_lock(1);" + change);
        session_.send(
            "SELECT sum(size) FROM gpu_dbscan_clusters("
            "(SELECT 'parted'::regclass FROM pg_advisory_xact_lock(1)), 1, 1, col => 'x')");
        wait_until_blocked(writer);
        writer.value("COMMIT");
        return session_.finish();
    };
    EXPECT_EQ(
        read_during("CREATE TABLE two PARTITION OF parted FOR VALUES IN (2); INSERT INTO two VALUES (2, 2)")
            .value,
        "1");
    EXPECT_EQ(read_during("CREATE TABLE copy AS TABLE two; DROP TABLE two;"
                          "ALTER TABLE parted ATTACH PARTITION copy FOR VALUES IN (2)")
                  .sqlstate,
              "40001");
}

TEST_F(Reading, RoadsThatFitOnlyOnceTheFixesHaveSpilledAreReadAgain) {
    session_.value(R"(
        CREATE TABLE roads AS SELECT id, ST_MakeLine(ST_Point(0, id * 500), ST_Point(900, id * 500)) AS geom,
                                     repeat(' ', 300 + id % 2) AS oneway FROM generate_series(0, 20000) id;
        CREATE VIEW filtered_roads AS SELECT * FROM roads WHERE id >= 0;
        CREATE TABLE fixes AS SELECT id, ST_Point(id % 50 * 10, 1) AS geom, repeat('x', 900) || id AS note
                              FROM generate_series(0, 3999) id;
        SET max_parallel_workers_per_gather = 0)");
    const auto least_limit = [&](const std::string& roads, const std::string& note) {
        const std::string sql = "SELECT count((m).edge_id) FILTER (WHERE note <> '') FROM (SELECT " + note +
                                " AS note, st_gpu_mapmatch(geom, NULL, '" + roads +
                                "') OVER (PARTITION BY id / 50 ORDER BY id) AS m FROM fixes) matched";
        for (int megabytes = 1; megabytes < 40; ++megabytes) {
            session_.value("SET shoal.memory_limit = '" + std::to_string(megabytes) + "MB'");
            const Outcome outcome = session_.attempt(sql);
            if (outcome.value == "4000") return megabytes;
            EXPECT_EQ(outcome.sqlstate, "53200") << outcome.message;
        }
        return 0;
    };
    for (const char* roads : {"roads", "filtered_roads"}) {
        const int for_narrow_fixes = least_limit(roads, "'x'");
        EXPECT_GT(for_narrow_fixes, 2);
        EXPECT_LE(least_limit(roads, "note"), for_narrow_fixes + 1);
    }
    for (const std::string& notice : session_.notices())
        EXPECT_EQ(notice.find("WARNING"), std::string::npos) << notice;
    EXPECT_EQ(session_.attempt("DROP TABLE roads CASCADE").message, "");
}

TEST_F(Reading, RenamingSchemasBetweenTwoReadsChangesNothing) {
    session_.value(R"(
        CREATE SCHEMA live;
        CREATE SCHEMA staged;
        CREATE VIEW live.a AS SELECT 1 AS id, ST_MakeEnvelope(0, 0, 1, 1) AS geom WHERE pg_advisory_lock(1) IS NOT NULL;
        CREATE TABLE live.b AS SELECT 2 AS id, ST_MakeEnvelope(0, 0, 1, 1) AS geom;
        CREATE TABLE staged.b AS SELECT 3 AS id, geom FROM live.b)");
    Connection admin(address_);
    admin.value("SELECT pg_advisory_lock(1)");
    session_.send("SELECT b_id FROM st_gpu_overlaps('live.a', 'live.b')");
    wait_until_blocked(admin);
    admin.value("ALTER SCHEMA live RENAME TO old; ALTER SCHEMA staged RENAME TO live");
    admin.value("SELECT pg_advisory_unlock(1)");
    EXPECT_EQ(session_.finish().value, "2");
}

TEST_F(Reading, SixHundredPartitionsNeedFewOpenFiles) {
    session_.value(R"(
        CREATE TABLE parted (id int, x real) PARTITION BY LIST (id);
        DO $$ BEGIN FOR id IN 1..600 LOOP
            EXECUTE format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES IN (%1$s)', id);
        END LOOP; END $$;
        INSERT INTO parted SELECT id, id FROM generate_series(1, 600) id)");
    Connection limited(address_);
    limited.value("COPY (SELECT WHERE false) TO PROGRAM 'prlimit --nofile=1024 --pid=" + limited.pid() + "'");
    limited.value("SET enable_partitionwise_aggregate = on");
    EXPECT_EQ(limited.value("SELECT size FROM gpu_dbscan_clusters('parted', 1, 1, col => 'x')"), "600");
}

TEST_F(Reading, ATableThatAnotherExtensionRedirectsIsReadWhereItsRowsAre) {
    // The server's user may not be able to enter the build folder.
    const Cluster folder;
    shell("install -m 755 $REDIRECT_MODULE " + folder.folder() + "/redirect.so");
    session_.value(R"(
        CREATE TABLE spots_shard AS SELECT id, ST_MakeEnvelope(id, 0, id + 1, 1) AS geom FROM generate_series(1, 4) id;
        CREATE TABLE spots_shell (LIKE spots_shard);
        LOAD ')" + folder.folder() +
                   "/redirect.so'");
    EXPECT_EQ(session_.value("SELECT ids FROM gpu_dbscan_clusters('spots_shell', 0, 1)"), "{1,2,3,4}");
    EXPECT_EQ(session_.value("SELECT count(*) FROM st_gpu_overlaps_text('spots_shell', 'spots_shell')"), "4");
    EXPECT_EQ(session_.value("SELECT gpu_kdistance(id, 4) OVER (ORDER BY id) FROM spots_shell"), "3");
}

// The two may be the same server.
void expect_plans_to_agree_under_writes(const std::string& written, Connection& reader) {
    std::atomic<int> rounds = 0;
    std::jthread churn([&](const std::stop_token& stop) {
        Connection writer(written);
        for (; !stop.stop_requested(); ++rounds) {
            const int first = 4000 + 30 * rounds;
            std::ostringstream writes;
            writes << "SELECT add_rows(" << first << "," << first + 29 << ");"
                   << "UPDATE worn SET grp = grp + 1 WHERE id % 97 = " << rounds % 97 << ";"
                   << "UPDATE parted SET flag = NOT flag WHERE id % 97 = " << rounds % 97 << ";"
                   << "DELETE FROM worn WHERE id BETWEEN 4000 AND " << first;
            EXPECT_EQ(writer.attempt(writes.str()).message, "");
            EXPECT_EQ(writer.attempt("VACUUM (TRUNCATE off) worn, parted").message, "");
        }
    });
    reader.value("SET shoal.threads = 4; SELECT setseed(0.29)");
    for (int i = 0; i < 20; ++i) {
        // Both plans of a statement see the same snapshot.
        reader.value("BEGIN ISOLATION LEVEL REPEATABLE READ");
        EXPECT_EQ(
            reader.value("SELECT string_agg(c::text, E'\\n') FROM compare_plans(3) c WHERE seen <> expected"),
            "");
        reader.value("COMMIT");
    }
    EXPECT_GT(rounds, 2);
}

void load_random_statements(const std::string& address) {
    shell("psql -Xq -v ON_ERROR_STOP=on -d '" + address +
          "' -f test/plans/worn_tables.sql -f test/plans/random_statements.sql");
}

TEST_F(Reading, BothPlansAgreeWhileOthersWriteAndVacuum) {
    load_random_statements(address_);
    expect_plans_to_agree_under_writes(address_, session_);
}

TEST(Standby, BothPlansAgreeWhileThePrimaryWritesAndVacuums) {
    const Cluster primary;
    const Cluster standby;
    primary.create();
    primary.start();
    const std::string written = primary.address() + " dbname=postgres";
    Connection(written).value("CREATE EXTENSION pg_shoal CASCADE");
    load_random_statements(written);
    // The replay of a vacuum then waits for the statements that need the old rows.
    standby.run("pg_basebackup -D data -h " + primary.folder() +
                " --write-recovery-conf --checkpoint=fast --no-sync;"
                "echo max_standby_streaming_delay = -1 >> data/postgresql.conf");
    standby.start();
    Connection reader(standby.address() + " dbname=postgres");
    expect_plans_to_agree_under_writes(written, reader);
    EXPECT_EQ(reader.value("SELECT pg_is_in_recovery() AND max(id) >= 4000 FROM worn"), "t");
}

TEST_F(Reading, AStatementRunsWhenOthersHaveTakenEveryWorker) {
    const std::string settings =
        "SET shoal.enable_scan = on; SET min_parallel_table_scan_size = 0; SET shoal.threads = 99;";
    const std::string sql =
        "SELECT count(d) FROM (SELECT gpu_kdistance(id, 2) OVER () AS d FROM numbers WHERE ";
    session_.value("CREATE TABLE numbers AS SELECT id FROM generate_series(1, 30000) id");
    Connection greedy(address_);
    greedy.send(settings + sql + "pg_sleep(1) IS NOT NULL) measured");
    const std::string workers = "SELECT count(*) FROM pg_stat_activity WHERE leader_pid = " + greedy.pid();
    // The launcher of logical replication has the last of the server's eight.
    ASSERT_TRUE(eventually([&] { return session_.value(workers) == "7"; }));
    EXPECT_EQ(session_.value(settings + sql + "true) measured"), "30000");
    session_.value("SELECT pg_cancel_backend(" + greedy.pid() + ")");
    EXPECT_EQ(greedy.finish().sqlstate, "57014");
    EXPECT_TRUE(eventually([&] { return session_.value(workers) == "0"; }));
}

TEST_F(Reading, ALargeTableLeavesTheSharedBuffersAlone) {
    session_.value(R"(
        CREATE EXTENSION pg_buffercache;
        CREATE TABLE large AS SELECT id, repeat('x', 1500) AS filler FROM generate_series(1, 40000) id;
        SET shoal.enable_scan = on)");
    const std::string cached =
        "SELECT count(*) FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('large')";
    const int before = std::stoi(session_.value(cached));
    EXPECT_EQ(
        session_.value("SELECT max(d) FROM (SELECT gpu_kdistance(id, 2) OVER () AS d FROM large) measured"),
        "1");
    EXPECT_LT(std::stoi(session_.value(cached)) - before, 600);
}

}  // namespace
}  // namespace shoal::test
