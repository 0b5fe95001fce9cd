// What this process has from the operating system: cores, memory and files.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <limits>
#include <string>
#include <utility>

namespace shoal {

// These obey the process's CPU affinity and its cgroup's limits.
int usable_cores();
std::size_t usable_memory();

struct CgroupLimits {
    std::size_t cores = std::numeric_limits<std::size_t>::max();
    std::size_t memory_bytes = std::numeric_limits<std::size_t>::max();
};

// Reads the tightest limits of cgroup versions 1 and 2, from proc/ and sys/ under the given folder.
CgroupLimits cgroup_limits(const std::string& root = "/");

// Owns a file descriptor. A negative descriptor means that no file is open.
class File {
public:
    explicit File(int descriptor = -1) : descriptor_(descriptor) {}
    File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    File& operator=(File&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~File() {
        if (is_open()) close(descriptor_);
    }

    bool is_open() const { return descriptor_ >= 0; }
    int descriptor() const { return descriptor_; }

private:
    int descriptor_;
};

}  // namespace shoal
