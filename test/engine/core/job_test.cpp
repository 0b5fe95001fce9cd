// Stopping, memory limits and the choice of device.
#include <gtest/gtest.h>

#include "engine/core/probes.hpp"
#include "engine/devices.hpp"

namespace shoal::test {
namespace {

TEST(Job, StopEndsARunningLoopAndTheNextJobWorks) {
    EXPECT_THROW(on_device([](auto& device) { return spin_until_stopped(device); }), Stopped);
    EXPECT_EQ(on_device([](auto& device) { return sum(device, {1, 2, 3}); }), 6);
}

TEST(Memory, HostLimitNamesTheSettingAndLeaksNothing) {
    Budget& budget = host_budget();
    const std::size_t before = budget.used();
    const std::size_t limit = budget.limit();
    budget.set_limit(before + 1000);
    const Vector<char> fits(600);
    try {
        const Vector<char> too_much(600);
        ADD_FAILURE() << "allocated past the limit";
    } catch (const Error& error) {
        EXPECT_EQ(error.state, sqlstate::out_of_memory);
        EXPECT_NE(error.message.find("shoal.memory_limit"), std::string::npos);
    }
    EXPECT_EQ(budget.used(), before + 600);
    budget.set_limit(limit);
}

TEST(Memory, GpuLimitIsAGpuErrorAndLeaksNothing) {
    SKIP_WITHOUT_GPU();
    const Numbers values(100'000, 1);
    EXPECT_THROW(on_device([&](auto& device) { return sorted_order(device, values); }, 1 << 20), GpuError);
    EXPECT_EQ(gpu_budget().used(), 0);
}

Placement place(DeviceChoice choice, const Cost& cost, int& cpu_threads) {
    Job job;
    return dispatch(job, {.choice = choice, .threads = 4, .gpu = {}}, cost,
                    {[&](Cpu& cpu) { cpu_threads = cpu.threads(); },
                     [](Gpu& /*gpu*/) { throw GpuError(sqlstate::system_error, "broken"); }});
}

TEST(Dispatch, AutoFallsBackAndGpuDoesNot) {
    const Cost large{.cpu_seconds = 1000, .gpu_seconds = 1};
    int threads = 0;
    const Placement placement = place(DeviceChoice::automatic, large, threads);
    EXPECT_TRUE(placement.gpu_failed);
    EXPECT_FALSE(placement.on_gpu);
    EXPECT_EQ(threads, 4);
    threads = 0;
    EXPECT_THROW(place(DeviceChoice::gpu, large, threads), GpuError);
    EXPECT_EQ(threads, 0);
    EXPECT_FALSE(place(DeviceChoice::cpu, large, threads).gpu_failed);
}

TEST(Dispatch, ASmallJobTakesOneThreadAndLeavesTheGpuAlone) {
    int threads = 0;
    EXPECT_FALSE(place(DeviceChoice::automatic, {.cpu_seconds = 1e-5}, threads).gpu_failed);
    EXPECT_EQ(threads, 1);
}

TEST(Text, PrintsNumbersAsPostgresDoes) {
    EXPECT_EQ(concat(0.1, " ", 100.0, " ", 1e15, " ", 1e-5, " ", -infinity, " ", -3),
              "0.1 100 1e+15 1e-05 -Infinity -3");
}

}  // namespace
}  // namespace shoal::test
