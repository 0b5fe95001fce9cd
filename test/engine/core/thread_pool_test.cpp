// Cpu's parallel loops. test/server/limits_test.cpp covers threads that cannot start.
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <latch>
#include <thread>

#include "core/cpu.hpp"

namespace shoal::test {
namespace {

// Returns how often a loop over n items visited each.
std::vector<int> visits(const Cpu& cpu, std::size_t n, std::size_t grain) {
    std::vector<int> counts(n);
    cpu.for_each(n, [&](std::size_t i) { ++counts[i]; }, grain);
    return counts;
}

TEST(ThreadPool, VisitsEachItemOnceInLoopsThatFollowEachOther) {
    Job job;
    for (std::size_t n = 0; n < 1500; ++n)
        ASSERT_EQ(visits(Cpu(job, static_cast<int>(1 + n % 7)), n, 1 + n % 5), std::vector<int>(n, 1)) << n;
}

// No body can return before all have begun, so this ends only if every thread takes part.
TEST(ThreadPool, WakesAllItsWorkersAndTheyBlockSignals) {
    constexpr int threads = 5;
    Job job;
    for (int round = 0; round < 3; ++round) {
        std::latch all_began(threads);
        std::atomic<int> blocking = 0;
        Cpu(job, threads).for_ranges(threads, 1, [&](std::size_t /*begin*/, std::size_t /*end*/) {
            all_began.arrive_and_wait();
            sigset_t mask;
            pthread_sigmask(SIG_SETMASK, nullptr, &mask);
            blocking += sigismember(&mask, SIGINT);
        });
        EXPECT_EQ(blocking, threads - 1);
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
}

TEST(ThreadPool, RethrowsFromAnyThreadAndWorksAfterwards) {
    Job job;
    const Cpu cpu(job, 4);
    for (std::size_t failing = 0; failing < 200; ++failing) {
        const auto body = [&](std::size_t i) {
            if (i == failing) throw Error(sqlstate::data_exception, "failed");
        };
        EXPECT_THROW(cpu.for_each(200, body, 1), Error);
    }
    EXPECT_EQ(visits(cpu, 200, 1), std::vector<int>(200, 1));
}

TEST(ThreadPool, ALoopInsideALoopStaysOnItsThread) {
    Job job;
    std::atomic<int> stayed = 0;
    Cpu(job, 4).for_ranges(50, 1, [&](std::size_t /*begin*/, std::size_t /*end*/) {
        const auto outer = std::this_thread::get_id();
        Job inner(job.stop_token());
        Cpu(inner, 4).for_each(
            20, [&](std::size_t /*i*/) { stayed += std::this_thread::get_id() == outer ? 1 : 0; }, 1);
    });
    EXPECT_EQ(stayed, 50 * 20);
}

TEST(ThreadPool, TwoThreadsMayStartLoopsAtOnce) {
    const auto run_loops = [] {
        Job job;
        for (int i = 0; i < 500; ++i) ASSERT_EQ(visits(Cpu(job, 3), 100, 1), std::vector<int>(100, 1));
    };
    const std::jthread other(run_loops);
    run_loops();
}

}  // namespace
}  // namespace shoal::test
