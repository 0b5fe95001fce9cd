#include "core/dispatch.hpp"

#include <gtest/gtest.h>

#include "core/error.hpp"

namespace shoal::test {
namespace {

using namespace std::chrono_literals;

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

TEST(Dispatch, TheGpuOpensEarlyOnlyWhereThatSavesTime) {
    close_gpu();
    const auto opens = [](DeviceChoice choice, int threads, const Cost& cost, double reading_seconds) {
        return should_open_gpu_early({.choice = choice, .threads = threads, .gpu = {}}, cost,
                                     reading_seconds);
    };
    const Cost second{.cpu_seconds = 1, .gpu_seconds = 0.01};
    EXPECT_FALSE(opens(DeviceChoice::cpu, 1, second, 1));
    EXPECT_TRUE(opens(DeviceChoice::gpu, 1, {}, 0));
    EXPECT_TRUE(opens(DeviceChoice::automatic, 1, second, 0));
    EXPECT_FALSE(opens(DeviceChoice::automatic, 1, {.cpu_seconds = 1, .gpu_seconds = 2}, 1));

    // Threads make the CPU the faster one, unless the job cannot use them.
    EXPECT_FALSE(opens(DeviceChoice::automatic, 16, second, 0));
    EXPECT_TRUE(
        opens(DeviceChoice::automatic, 16, {.cpu_seconds = 1, .gpu_seconds = 0.01, .max_threads = 2}, 0));

    // Reading hides the context's cost, but a tiny saving is still not worth a slot.
    EXPECT_FALSE(opens(DeviceChoice::automatic, 1, {.cpu_seconds = 0.15}, 0));
    EXPECT_TRUE(opens(DeviceChoice::automatic, 1, {.cpu_seconds = 0.15}, 1));
    EXPECT_FALSE(opens(DeviceChoice::automatic, 1, {.cpu_seconds = 0.05}, 1));
}

TEST(Dispatch, OnlyALargeJobWaitsForAContextThatIsBeingCreated) {
    const auto asks_for_gpu = [](double cpu_seconds) {
        close_gpu();
        open_gpu_early({});
        int threads = 0;
        return place(DeviceChoice::automatic, {.cpu_seconds = cpu_seconds}, threads).gpu_failed;
    };
    EXPECT_FALSE(asks_for_gpu(0.01));
    EXPECT_TRUE(asks_for_gpu(10));
}

TEST(Dispatch, ARunOfSmallJobsPaysForAContext) {
    MissedSavings missed;
    auto now = std::chrono::steady_clock::now();
    const auto jobs_until_it_pays = [&](double saving, std::chrono::milliseconds pause) {
        for (int jobs = 1; jobs <= 100; ++jobs) {
            now += pause;
            if (missed.context_pays(saving, now)) return jobs;
        }
        return 0;
    };
    EXPECT_EQ(jobs_until_it_pays(1, 1ms), 1);
    EXPECT_EQ(jobs_until_it_pays(0.06, 1s), 4);
    EXPECT_EQ(jobs_until_it_pays(0.06, 1s), 4) << "Each context must pay for itself.";
    EXPECT_EQ(jobs_until_it_pays(0.15, 3s), 0) << "Jobs far apart are no run.";
}

}  // namespace
}  // namespace shoal::test
