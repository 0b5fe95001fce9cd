// Limits that an administrator sets, through the operating system or the settings.
#include <gtest/gtest.h>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

// Lowers a resource limit of the session's own backend. The argument is expanded by the shell.
void limit_backend(Connection& session, const std::string& option) {
    session.value("COPY (SELECT WHERE false) TO PROGRAM $$prlimit --pid=" + session.pid() + " " + option +
                  " $$");
}

// With 256 threads, each job asks for more than the limits below allow.
class FewThreads : public testing::Test {
protected:
    void SetUp() override {
        session_.value(
            "SET shoal.threads = 256; SET shoal.device = auto; SET max_parallel_workers_per_gather = 0;"
            "SELECT gpu_dbscan(ST_Point(0, 0), 1, 1) OVER ()");
    }

    void expect_right_answers() {
        for (const char* name : {"points", "cocluster", "viterbi_batch"}) {
            const std::string sql = job_named(name).on("large");
            EXPECT_EQ(session_.value(sql), Connection().value(sql)) << name;
        }
    }

    int backend_threads() const { return std::stoi(shell("ls /proc/" + session_.pid() + "/task | wc -l")); }

    Connection session_;
};

TEST_F(FewThreads, AJobRunsOnThoseThatCanStart) {
    // The limit counts all threads of the server's user.
    limit_backend(session_,
                  R"(--nproc=$(($(grep -ls "^Uid:.$(id -u)\b" /proc/*/task/*/status | wc -l) + 4)))");
    expect_right_answers();
}

TEST_F(FewThreads, AJobRunsUnderATightAddressSpace) {
    session_.value("SET shoal.device = cpu");
    limit_backend(session_, "--as=$((($(awk '/VmSize/ {print $2}' /proc/" + session_.pid() +
                                "/status) + 600000) * 1024))");
    expect_right_answers();
}

TEST_F(FewThreads, WithNoneAJobRunsOnTheBackendAndCanBeCancelled) {
    limit_backend(session_, "--nproc=1");
    expect_right_answers();
    EXPECT_EQ(backend_threads(), 1);
    EXPECT_EQ(session_.attempt("SET LOCAL statement_timeout = 300;" + endless_jobs().back().pattern).sqlstate,
              "57014");
}

TEST_F(FewThreads, WithNoneForTheGpuAutoTakesTheCpu) {
    if (!has_cuda()) GTEST_SKIP() << "This test needs a build with CUDA.";
    limit_backend(session_, "--nproc=1");
    EXPECT_EQ(session_.value("SET shoal.threads = 1;" + job_worth_a_gpu(24)), "24");
    EXPECT_EQ(session_.value("SELECT reason ~ 'could not start a thread' FROM shoal_last_run()"), "t");
    EXPECT_EQ(session_.attempt("SET shoal.device = gpu;" + job_worth_a_gpu(1)).sqlstate, "53000");
}

TEST_F(FewThreads, AnIdleBackendKeepsNone) {
    session_.value("SET shoal.device = cpu;" + job_named("points").on("large"));
    EXPECT_GT(backend_threads(), 1);
    EXPECT_TRUE(eventually([&] { return backend_threads() == 1; }));
}

TEST(MemoryCap, ConnectionOptionsCannotLiftIt) {
    Connection admin;
    admin.value("CREATE ROLE capped LOGIN; ALTER ROLE capped SET shoal.memory_limit = '1MB'");
    const std::string call = "SELECT gpu_dbscan(ST_Point(0, 0), 1, 1) OVER ();";
    const std::string limit_after_call = call + "SHOW shoal.memory_limit";
    EXPECT_EQ(Connection("user=capped options=--shoal.threads=2").value(limit_after_call), "1MB");
    EXPECT_EQ(Connection("user=capped").value("SET shoal.memory_limit = '1TB';" + limit_after_call), "1MB");

    for (const std::string option :
         {"shoal.memory_limit=1TB", "SHOAL.memory-limit=", "shoal.gpu_memory_limit=0",
          "shoal.gpu_idle_timeout=0", "shoal.max_gpu_sessions=99"}) {
        Connection session("user=capped options='-c " + option + "'");
        EXPECT_EQ(session.attempt(call).sqlstate, "42501") << option;
        EXPECT_EQ(session.attempt("SET shoal.memory_limit = '1MB';" + call).sqlstate, "42501") << option;
    }

    const std::string raised = " options='-c shoal.memory_limit=1TB'";
    EXPECT_EQ(Connection(raised).value(limit_after_call), "1TB");
    admin.value(call + "GRANT SET ON PARAMETER shoal.memory_limit TO capped");
    EXPECT_EQ(Connection("user=capped" + raised).value(limit_after_call), "1TB");
}

}  // namespace
}  // namespace shoal::test
