// ShoalJoin beside other sessions, and on more rows than its memory holds. The tests of every job cover the
// rest.
#include <gtest/gtest.h>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

TEST(Join, BothSidesAndTheResultMayExceedTheMemoryLimit) {
    Connection session;
    // Each point of a row of 30,000 is near itself and two on each side, except at the ends.
    session.value(R"(
        SET shoal.enable_scan = on;
        SET shoal.memory_limit = '4MB';
        CREATE TEMP TABLE beads AS SELECT id, ST_Point(id, 0) AS geom FROM generate_series(1, 30000) id;
        ANALYZE beads)");
    EXPECT_EQ(
        session.value("SELECT count(*) FROM beads a JOIN beads b ON st_gpu_dwithin(a.geom, b.geom, 2.5)"),
        "149994");
    EXPECT_EQ(session.value("SELECT peak_bytes <= 4 * 2 ^ 20 FROM shoal_last_run()"), "t");
    EXPECT_EQ(session.value("SELECT array_agg(id) FROM beads a WHERE NOT EXISTS ("
                            "SELECT FROM beads b WHERE st_gpu_dwithin(a.geom, b.geom, 1.5) AND b.id > a.id)"),
              "{30000}");
    EXPECT_EQ(
        session.value("SELECT count(*) FROM beads a JOIN beads b ON st_gpu_dwithin(a.geom, b.geom, 1e6) "
                      "WHERE a.id <= 2000 AND b.id <= 1000"),
        "2000000");
}

TEST(Join, AnUpdateRechecksARowThatAnotherSessionHasMoved) {
    Connection session;
    session.value(R"(
        SET shoal.enable_scan = on;
        CREATE TABLE lots AS SELECT id, ST_MakeEnvelope(id, 0, id + 1, 1) AS geom FROM generate_series(1, 3) id;
        CREATE TABLE cars AS SELECT id, 0 AS lot, ST_Point(id + 0.5, 0.5) AS geom FROM generate_series(1, 3) id)");
    Connection mover;
    mover.value("BEGIN; UPDATE cars SET geom = ST_Translate(geom, 0, CASE id WHEN 2 THEN 9 ELSE 0.1 END)");
    session.send("UPDATE cars SET lot = lots.id FROM lots WHERE st_gpu_contains(lots.geom, cars.geom)");
    ASSERT_TRUE(
        eventually([&] { return mover.value("SELECT pg_blocking_pids(" + session.pid() + ")") != "{}"; }));
    mover.value("COMMIT");
    EXPECT_EQ(session.finish().message, "");
    EXPECT_EQ(session.value("SELECT function_name FROM shoal_last_run()"), "st_gpu_contains");
    EXPECT_EQ(session.value("SELECT array_agg(lot ORDER BY id) FROM cars"), "{1,0,3}");
    session.value("DROP TABLE lots, cars");
}

TEST(Join, PreloadingGivesPostgisNamesTheNodeOnlyOnRequest) {
    const auto has_node = [](const std::string& setting) {
        Connection session("options='-c session_preload_libraries=pg_shoal -c shoal.enable_scan=on " +
                           setting + "'");
        return session.value("EXPLAIN SELECT FROM small_a a JOIN small_b b ON ST_Intersects(a.geom, b.geom)")
                   .find("ShoalJoin") != std::string::npos;
    };
    EXPECT_FALSE(has_node(""));
    EXPECT_TRUE(has_node("-c shoal.postgis_joins=on"));
}

}  // namespace
}  // namespace shoal::test
