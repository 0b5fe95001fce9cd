#include "server/jobs.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <thread>

namespace shoal::test {
namespace {

std::string digest(const std::string& query) {
    return "SELECT sum(hashtext(answer::text)) FROM (" + query + ") answer";
}

std::string over(const std::string& call, const std::string& source) {
    return digest("SELECT " + call + " OVER (ORDER BY id) FROM " + source);
}

// The devices agree on these only to 1e-9.
std::string rounded(const std::string& number, const std::string& source) {
    return "SELECT round(sum(answer)::numeric, 3) FROM (SELECT " + number + " AS answer FROM " + source +
           ") answers";
}

void create_tables(Connection& connection, const std::string& size, int rows) {
    std::stringstream script;
    script << std::ifstream("test/server/tables.sql").rdbuf();
    connection.value("SET shoal_test.rows = " + std::to_string(rows) + ";" +
                     JobStatement{"", script.str()}.on(size));
}

}  // namespace

std::string JobStatement::on(const std::string& size) const {
    std::string sql;
    for (const char letter : pattern) sql += letter == '@' ? size : std::string(1, letter);
    return sql;
}

const std::vector<JobStatement>& every_job() {
    const std::string model = "(SELECT model FROM @_model)";
    static const std::vector<JobStatement> jobs{
        {"cocluster", digest("SELECT * FROM st_gpu_cocluster('@_a', '@_b')")},
        {"cocluster_text", digest("SELECT * FROM st_gpu_cocluster_text('@_a', '@_b', a_id => 'code')")},
        {"overlaps", digest("SELECT a_id, b_id FROM st_gpu_overlaps('@_a', '@_b')")},
        {"cocluster_win", over("st_gpu_cocluster_win(geom, is_b)", "@_both")},
        {"links", over("gpu_cocluster(id / 2, id / 3)", "@_points")},
        {"changes", digest("SELECT * FROM st_gpu_changes('@_a', '@_b', max_shift => 1)")},
        {"join", digest("SELECT a.id, p.id AS point FROM @_a a JOIN @_points p "
                        "ON st_gpu_contains(a.geom, p.geom) AND a.id < 1000")},
        {"join_near", digest("SELECT id FROM @_b b WHERE NOT EXISTS (SELECT FROM @_a a "
                             "WHERE st_gpu_dwithin(a.geom, b.geom, 3) AND a.id < b.id AND a.id < 1000)")},
        {"components", over("gpu_components(id / 2, id / 3)", "@_points")},
        {"points", over("gpu_dbscan(geom, 1, 4)", "@_points")},
        {"geography", over("gpu_dbscan(ST_Scale(geom, 0.01, 0.01)::geography, 1100, 4)", "@_points")},
        {"shapes", over("gpu_dbscan(geom, 1, 3)", "@_a")},
        {"vectors", over("gpu_dbscan_detail(v, 1.7, 4)", "@_vectors")},
        {"kdistance", over("gpu_kdistance(geom, 5)", "@_points")},
        {"clusters", digest("SELECT * FROM gpu_dbscan_clusters('@_points', 1, 4)")},
        {"knn", digest("SELECT * FROM gpu_knn('@_points', k => 3)")},
        {"knn_shapes", digest("SELECT * FROM gpu_knn('@_a', '@_b')")},
        {"hdbscan", over("gpu_hdbscan(geom, 5)", "@_points")},
        {"mapmatch", digest("SELECT (st_gpu_mapmatch(geom, ts, '@_roads') "
                            "OVER (PARTITION BY car ORDER BY ts)).route FROM @_fixes")},
        {"viterbi", digest("SELECT hmm_viterbi(obs, " + model + ") FROM @_sequence")},
        {"viterbi_batch", over("hmm_viterbi_batch(obs, " + model + ")", "@_sequences")},
        {"forward_batch", rounded("hmm_forward_batch(obs, " + model + ") OVER ()", "@_sequences")},
        {"posterior_batch",
         rounded("(hmm_posterior_batch(obs, " + model + ") OVER ())[2][1]", "@_sequences")},
        {"filter", rounded("(hmm_filter(obs, " + model + "))[9][1]", "@_sequence")},
        {"state", over("hmm_state(1 + id % 3, " + model + ")", "@_points")},
        {"step_log_prob",
         rounded("hmm_step_log_prob(1 + id % 3, " + model + ") OVER (ORDER BY id)", "@_points")},
        {"counts", rounded("(hmm_counts(obs, " + model + "))[9]", "@_sequences")},
        {"baum_welch_batch",
         rounded(
             R"((hmm_parameters(hmm_baum_welch_batch(obs, 2, '{"max_iter": 3, "tol": 0}') OVER ())).log_likelihood)",
             "@_sequences WHERE id < 1000")},
        {"baum_welch", rounded("(hmm_parameters(hmm_baum_welch(obs, " + model +
                                   R"(, '{"max_iter": 3, "tol": 0}'))).log_likelihood)",
                               "@_sequences")},
    };
    return jobs;
}

const JobStatement& job_named(const std::string& name) {
    return *std::ranges::find(every_job(), name, &JobStatement::name);
}

const std::vector<JobStatement>& endless_jobs() {
    static const std::vector<JobStatement> jobs{
        {"stacked_polygons", "SELECT count(*) FROM st_gpu_cocluster('stacked', 'stacked')"},
        {"all_pairs",
         "SELECT count(*) FROM large_points a JOIN large_points b ON st_gpu_dwithin(a.geom, b.geom, 1e6)"},
        {"many_states",
         "SELECT sum(hmm_forward(array_fill(1, ARRAY[3000000 + i]), model)) FROM wide_model, "
         "generate_series(1, 1000) i"},
        {"many_states_batch",
         "SELECT max(hmm_viterbi_batch) FROM (SELECT hmm_viterbi_batch(array_fill(1, ARRAY[20000 + i]), "
         "model) OVER () "
         "FROM wide_model, generate_series(1, 2000) i) paths"},
        {"training",
         R"(SELECT hmm_baum_welch(obs, 20, '{"max_iter": 1000000, "tol": 0}') FROM large_sequences)"},
    };
    return jobs;
}

std::string job_worth_a_gpu(int sequences) {
    return "SELECT sum(path[7]) FROM (SELECT hmm_viterbi_batch(array_fill(1, ARRAY[300]), model) OVER () "
           "AS path FROM wide_model, generate_series(1, " +
           std::to_string(sequences) + ")) paths;";
}

void create_small_tables(Connection& connection) {
    connection.value("CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE");
    create_tables(connection, "small", 60);
}

// Under shoal.device = cpu, shoal_devices() would not look for CUDA.
bool has_cuda() {
    return Connection().value(
               "SET shoal.device = auto; SELECT bool_or(detail ~ 'without CUDA') FROM shoal_devices()") ==
           "f";
}

bool gpu_is_under_test() {
    return Connection().value("SELECT current_setting('shoal.device') = 'gpu'") == "t";
}

bool eventually(const std::function<bool()>& holds) {
    using namespace std::chrono_literals;
    for (const auto deadline = std::chrono::steady_clock::now() + 10s;
         std::chrono::steady_clock::now() < deadline;) {
        if (holds()) return true;
        std::this_thread::sleep_for(10ms);
    }
    return false;
}

}  // namespace shoal::test

int main(int argc, char** argv) {
    using namespace shoal::test;
    testing::InitGoogleTest(&argc, argv);
    Connection().value("CREATE DATABASE server_tests");
    setenv("PGDATABASE", "server_tests", 1);
    // A crash of any backend would end this connection too.
    Connection witness;
    create_small_tables(witness);
    create_tables(witness, "large", 200'000);
    witness.value(R"(
        CREATE TABLE stacked AS
        SELECT id, ST_Buffer(ST_Point(id * 1e-4, 0), 100, 50) AS geom FROM generate_series(1, 20000) id;
        CREATE TABLE wide_model AS
        SELECT hmm_categorical(array_fill(1e-3, ARRAY[1000]), array_fill(1e-3, ARRAY[1000, 1000]),
                               array_fill(0.5, ARRAY[1000, 2])) AS model)");
    const int status = RUN_ALL_TESTS();
    witness.value("SELECT 'the server never restarted'");
    return status;
}
