// These tests need the library that has test/faults/inject.cu in it.
#include <gtest/gtest.h>

#include "server/cluster.hpp"
#include "server/jobs.hpp"

namespace shoal::test {
namespace {

struct Fault {
    std::string name;
    std::string injection;
    std::string reason;
    std::string sqlstate;
    bool needs_gpu;
    bool is_temporary;  // If so, the same connection can use the GPU once the cause is gone.

    friend std::ostream& operator<<(std::ostream& out, const Fault& fault) { return out << fault.name; }
};

class GpuFault : public testing::TestWithParam<Fault> {
protected:
    void SetUp() override {
        if (!has_cuda()) GTEST_SKIP() << "This test needs a build with CUDA.";
        if (GetParam().needs_gpu && !gpu_is_under_test()) GTEST_SKIP() << "This test needs SHOAL_DEVICE=gpu.";
    }
};

TEST_P(GpuFault, UnderAutoTheCpuAnswersAndSaysWhy) {
    Connection session;
    session.value("SET shoal.device = auto; SET shoal.threads = 1;" + GetParam().injection);
    EXPECT_EQ(session.value(job_worth_a_gpu(24)), "24");
    EXPECT_EQ(session.value("SELECT device FROM shoal_last_run()"), "cpu");
    const std::string reason = session.value("SELECT reason FROM shoal_last_run()");
    EXPECT_NE(reason.find(GetParam().reason), std::string::npos) << reason;
    EXPECT_NO_THROW(
        shell("grep '\\[" + session.pid() + "\\].*" + GetParam().reason + "' $PGHOST/server.log"));
}

void expect_clear_failure(const Fault& fault, const std::string& job) {
    Connection session;
    session.value("SET shoal.device = gpu;" + fault.injection);
    const std::string sql = job_named(job).on("small");
    const Outcome outcome = session.attempt(sql);
    EXPECT_EQ(outcome.sqlstate, fault.sqlstate);
    EXPECT_NE(outcome.message.find(fault.reason), std::string::npos) << outcome.message;
    EXPECT_NE(outcome.message.find("HINT"), std::string::npos) << outcome.message;

    session.value("RESET ALL; SET shoal.device = gpu");
    EXPECT_EQ(session.attempt(sql).sqlstate, fault.is_temporary && gpu_is_under_test() ? "" : "58000");
    EXPECT_EQ(session.value("SET shoal.device = auto;" + sql), Connection().value(sql));
}

TEST_P(GpuFault, UnderGpuTheStatementFailsClearly) {
    expect_clear_failure(GetParam(), "points");
}

TEST_P(GpuFault, UnderGpuAJoinFailsClearly) {
    expect_clear_failure(GetParam(), "join");
}

std::string inject(const std::string& fault) {
    return "SET shoal_test.fault = '" + fault + "'";
}

INSTANTIATE_TEST_SUITE_P(
    Faults, GpuFault,
    testing::Values(
        Fault{"no_driver", inject("no driver"), "no NVIDIA driver", "58000", false, true},
        Fault{"old_driver", inject("old driver"), "driver version is insufficient", "58000", false, true},
        Fault{"wrong_id", "SET shoal.gpu_id = 99", "shoal.gpu_id is 99", "58000", true, true},
        Fault{"old_card", inject("old card"), "this build has no code for", "58000", true, false},
        Fault{"full_card", inject("full card"), "out of memory", "53200", true, true},
        Fault{"failed_launch", inject("failed launch"), "could not launch", "58000", true, true},
        Fault{"sticky_error", inject("sticky error"), "device-side assert", "58000", true, false}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace shoal::test
