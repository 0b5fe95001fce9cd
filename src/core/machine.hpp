// What this process may use of its machine, under its CPU affinity and its cgroup's limits.
#pragma once

#include <cstddef>
#include <limits>
#include <string>

namespace shoal {

int usable_cores();
std::size_t usable_memory();

struct CgroupLimits {
    std::size_t cores = std::numeric_limits<std::size_t>::max();
    std::size_t memory_bytes = std::numeric_limits<std::size_t>::max();
};

// Reads the tightest limits of cgroup versions 1 and 2, from proc/ and sys/ under the given folder.
CgroupLimits cgroup_limits(const std::string& root = "/");

}  // namespace shoal
