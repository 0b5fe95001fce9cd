// A standby, a dump and an upgrade, each with the extensions in schemas of their own, and logical decoding.
#include <gtest/gtest.h>

#include <utility>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

class Copies : public testing::Test {
protected:
    void SetUp() override {
        original_.create();
        original_.start();
        original_.run("createdb");
        Connection connection(original_.address());
        connection.value(R"(
            CREATE SCHEMA "Geo"; CREATE EXTENSION postgis SCHEMA "Geo";
            CREATE SCHEMA "Shoal fish"; CREATE EXTENSION pg_shoal SCHEMA "Shoal fish";)" +
                         search_path_);
        create_small_tables(connection);
        connection.value(R"(
            CREATE TABLE models AS
            SELECT model FROM small_model
            UNION ALL SELECT hmm_baum_welch(obs, 3, '{"max_iter": 5}') FROM small_sequences
            UNION ALL SELECT hmm_baum_welch(v, 2, '{"max_iter": 5}') FROM small_vectors
            UNION ALL SELECT hmm_poisson('{0.1,0.9}', '{{1,0},{0.3,0.7}}', ARRAY[pi(), 5e-324], '{"a \"b\"",é}'))");
        for (const JobStatement& job : every_job()) {
            connection.value("CREATE VIEW view_" + job.name + " AS " + job.on("small"));
            connection.value("CREATE MATERIALIZED VIEW kept_" + job.name + " AS " + job.on("small"));
        }
        expected_ = contents(connection);
    }

    // Under an empty search_path, as a restore has.
    static std::string contents(Connection& connection) {
        connection.value("SET search_path = ''");
        std::string all = connection.value(
            "SELECT array_agg(md5(record_send(m)) ORDER BY record_send(m)) FROM public.models m");
        for (const JobStatement& job : every_job()) {
            all += " " + connection.value("TABLE public.view_" + job.name);
            all += " " + connection.value("TABLE public.kept_" + job.name);
        }
        return all;
    }

    void expect_the_same() {
        Connection connection(copy_.address());
        EXPECT_EQ(contents(connection), expected_);
    }

    const std::string search_path_ = R"(SET search_path = public, "Geo", "Shoal fish")";
    const Cluster original_;
    const Cluster copy_;
    std::string expected_;
};

TEST_F(Copies, AStreamingStandbyAnswersAlike) {
    copy_.run("pg_basebackup -D data -h " + original_.folder() +
              " --write-recovery-conf --checkpoint=fast --no-sync");
    copy_.start();
    EXPECT_EQ(Connection(copy_.address()).value("SELECT pg_is_in_recovery()"), "t");
    expect_the_same();

    // The standby learns of these changes only from the log, and must not see the last.
    Connection writer(original_.address());
    writer.value(search_path_ + R"(;
        DELETE FROM small_points WHERE id % 3 = 0;
        UPDATE small_a SET geom = ST_Translate(geom, 0.5, 0) WHERE id % 2 = 0)");
    writer.value("VACUUM");
    const std::string changed = contents(writer);
    ASSERT_NE(changed, std::exchange(expected_, changed));
    writer.value("BEGIN; DELETE FROM public.small_points WHERE id % 2 = 0");
    const std::string end = Connection(original_.address()).value("SELECT pg_switch_wal()");
    Connection standby(copy_.address());
    ASSERT_TRUE(
        eventually([&] { return standby.value("SELECT pg_last_wal_replay_lsn() >= '" + end + "'") == "t"; }));
    expect_the_same();
}

TEST(LogicalDecoding, SeesEveryRowThatWasWrittenInABatch) {
    const Cluster cluster;
    cluster.create();
    cluster.run("echo 'wal_level = logical' >> data/postgresql.conf");
    cluster.start();
    cluster.run("createdb");
    Connection connection(cluster.address());
    connection.value("CREATE EXTENSION pg_shoal CASCADE");
    connection.value("SELECT pg_create_logical_replication_slot('slot', 'test_decoding')");
    // Some values are long enough to be stored out of line, two of them in one batch.
    connection.value(R"(
        CREATE TABLE labelled AS
        SELECT id, gpu_dbscan(id + id / 7, 1, 2) OVER (ORDER BY id) AS label,
               (SELECT string_agg(md5((id + i)::text), '') FROM generate_series(0, (id % 900 < 2)::int * 400) i) AS note
        FROM generate_series(1, 5000) id)");
    EXPECT_EQ(connection.value(R"(
        SELECT count(*) || ' ' || md5(string_agg(data, '' ORDER BY number))
        FROM pg_logical_slot_get_changes('slot', NULL, NULL) WITH ORDINALITY change (lsn, xid, data, number)
        WHERE data LIKE 'table %')"),
              connection.value(R"(
        SELECT '5000 ' || md5(string_agg(format(
            'table public.labelled: INSERT: id[integer]:%s label[integer]:%s note[text]:%L', id, label, note), '' ORDER BY id))
        FROM labelled)"));
}

TEST_F(Copies, ADumpRestoresModelsAndViews) {
    copy_.create();
    copy_.start();
    copy_.run("createdb; pg_dump -h " + original_.folder() +
              " -Fc -f dump; pg_restore --exit-on-error -d $PGDATABASE dump");
    expect_the_same();
}

TEST_F(Copies, AnUpgradeKeepsModelsAndViews) {
    original_.stop();
    copy_.create();
    copy_.run("unset PGHOST; pg_upgrade --no-sync -b $SERVER_BIN -B $SERVER_BIN -D data -d " +
              original_.folder() + "/data");
    copy_.start();
    expect_the_same();
}

}  // namespace
}  // namespace shoal::test
