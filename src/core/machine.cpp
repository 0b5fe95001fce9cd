#include "core/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "core/portable.hpp"

namespace shoal {
namespace {

using Path = std::filesystem::path;

// Returns the folders of this process's cgroup and of those above it, since each may set a limit. An empty
// controller means version 2, which has one hierarchy for all. In a container, the hierarchy's top is often
// the container's own cgroup, and the folders below it then do not exist.
std::vector<Path> cgroup_folders(const Path& root, const std::string& controller) {
    std::vector<Path> folders{root / "sys/fs/cgroup" / controller};
    std::ifstream memberships(root / "proc/self/cgroup");
    // A line is like "4:cpu,cpuacct:/a/b", or "0::/a/b" under version 2.
    for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                            std::getline(memberships, controllers, ':') &&
                                            std::getline(memberships, path);) {
        if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
        for (const Path& name : Path(path).relative_path()) folders.push_back(folders.back() / name);
    }
    return folders;
}

// Returns the number at that position in the file. It returns 0 for a missing file, "max" and -1, which all
// mean that there is no limit.
std::size_t read_number(const Path& file, int position = 0) {
    std::ifstream in(file);
    std::int64_t number = 0;
    for (int i = 0; i <= position; ++i) in >> number;
    return in && number > 0 ? static_cast<std::size_t>(number) : 0;
}

}  // namespace

CgroupLimits cgroup_limits(const std::string& root) {
    CgroupLimits limits;
    const auto limit_cores = [&](std::size_t quota, std::size_t period) {
        if (quota != 0 && period != 0) limits.cores = std::min(limits.cores, divide_up(quota, period));
    };
    const auto limit_memory = [&](std::size_t bytes) {
        if (bytes != 0) limits.memory_bytes = std::min(limits.memory_bytes, bytes);
    };
    for (const Path& folder : cgroup_folders(root, "")) {
        limit_cores(read_number(folder / "cpu.max"), read_number(folder / "cpu.max", 1));
        limit_memory(read_number(folder / "memory.max"));
        // Above this, the kernel throttles the process instead of ending it.
        limit_memory(read_number(folder / "memory.high"));
    }
    for (const Path& folder : cgroup_folders(root, "cpu"))
        limit_cores(read_number(folder / "cpu.cfs_quota_us"), read_number(folder / "cpu.cfs_period_us"));
    for (const Path& folder : cgroup_folders(root, "memory"))
        limit_memory(read_number(folder / "memory.limit_in_bytes"));
    return limits;
}

int usable_cores() {
    cpu_set_t affinity;
    const std::size_t cores =
        sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : 1;
    return static_cast<int>(std::min(cores, cgroup_limits().cores));
}

std::size_t usable_memory() {
    const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return std::min(bytes, cgroup_limits().memory_bytes);
}

}  // namespace shoal
