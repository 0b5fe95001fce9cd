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

TEST(Text, PrintsNumbersAsPostgresDoes) {
    EXPECT_EQ(concat(0.1, " ", 100.0, " ", 1e15, " ", 1e-5, " ", -infinity, " ", -3),
              "0.1 100 1e+15 1e-05 -Infinity -3");
}

}  // namespace
}  // namespace shoal::test
