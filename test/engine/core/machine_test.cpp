// What the core learns from files: the limits of cgroups, and the GPU slots.
#include "core/machine.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <optional>

#include "core/error.hpp"
#include "core/gpu_slot.hpp"

namespace shoal::test {
namespace {

using namespace std::chrono_literals;

class InFolder : public testing::Test {
protected:
    void SetUp() override { std::filesystem::create_directory(folder_); }
    void TearDown() override { std::filesystem::remove_all(folder_); }

    void write(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories((folder_ / name).parent_path());
        std::ofstream(folder_ / name) << text << '\n';
    }

    const std::filesystem::path folder_ = concat(testing::TempDir(), "/pg_shoal.", getpid());
};

using Cgroups = InFolder;

TEST_F(Cgroups, Version2TakesTheTightestOfAllLevels) {
    write("proc/self/cgroup", "0::/a/b");
    write("sys/fs/cgroup/a/cpu.max", "250000 100000");
    write("sys/fs/cgroup/a/memory.max", "max");
    write("sys/fs/cgroup/a/b/cpu.max", "max 100000");
    write("sys/fs/cgroup/a/b/memory.max", "4096");
    EXPECT_EQ(cgroup_limits(folder_).cores, 3);
    EXPECT_EQ(cgroup_limits(folder_).memory_bytes, 4096);
}

TEST_F(Cgroups, TheThrottlingLimitCountsToo) {
    write("proc/self/cgroup", "0::/a");
    write("sys/fs/cgroup/a/memory.max", "8192");
    write("sys/fs/cgroup/a/memory.high", "4096");
    EXPECT_EQ(cgroup_limits(folder_).memory_bytes, 4096);
}

TEST_F(Cgroups, Version1HasAHierarchyForEachController) {
    write("proc/self/cgroup", "9:cpuset:/other\n5:memory:/m/n\n3:cpuacct,cpu:/c\n0::/");
    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
    write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    write("sys/fs/cgroup/cpu/c/cpu.cfs_quota_us", "100000");
    write("sys/fs/cgroup/cpu/c/cpu.cfs_period_us", "50000");
    write("sys/fs/cgroup/memory/m/memory.limit_in_bytes", "8192");
    write("sys/fs/cgroup/memory/m/n/memory.limit_in_bytes", "9223372036854771712");
    EXPECT_EQ(cgroup_limits(folder_).cores, 2);
    EXPECT_EQ(cgroup_limits(folder_).memory_bytes, 8192);
}

TEST_F(Cgroups, AContainerSeesItsOwnCgroupAtTheTop) {
    write("proc/self/cgroup", "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192");
    EXPECT_EQ(cgroup_limits(folder_).cores, CgroupLimits().cores);
    EXPECT_EQ(cgroup_limits(folder_).memory_bytes, 8192);
}

using GpuSlots = InFolder;

TEST_F(GpuSlots, AreCountedAndGivenBack) {
    const GpuSlot first(folder_.c_str(), 2);
    {
        const GpuSlot second(folder_.c_str(), 2);
        EXPECT_THROW(GpuSlot(folder_.c_str(), 2), GpuError);
    }
    EXPECT_NO_THROW(GpuSlot(folder_.c_str(), 2));
}

TEST_F(GpuSlots, AFreeOneIsTakenBeforeAnIdleOne) {
    GpuSlot idle(folder_.c_str(), 2);
    idle.mark_idle();
    const GpuSlot newcomer(folder_.c_str(), 2);
    EXPECT_TRUE(idle.try_resume());
    EXPECT_THROW(GpuSlot(folder_.c_str(), 2), GpuError);
}

TEST_F(GpuSlots, OneIdleHolderGivesWay) {
    const GpuSlot busy(folder_.c_str(), 3);
    std::optional<GpuSlot> first_idle(std::in_place, folder_.c_str(), 3);
    GpuSlot second_idle(folder_.c_str(), 3);
    first_idle->mark_idle();
    second_idle.mark_idle();

    auto newcomer = std::async(std::launch::async, [&] { return GpuSlot(folder_.c_str(), 3); });
    while (newcomer.wait_for(50ms) == std::future_status::timeout && first_idle->try_resume())
        first_idle->mark_idle();
    EXPECT_EQ(newcomer.wait_for(0s), std::future_status::timeout);
    first_idle.reset();
    const GpuSlot taken = newcomer.get();
    EXPECT_TRUE(second_idle.try_resume());
    EXPECT_THROW(GpuSlot(folder_.c_str(), 3), GpuError);
}

}  // namespace
}  // namespace shoal::test
