// Memory that is held but not being worked on is given back before an allocation fails for
// shoal.memory_limit.
#pragma once

#include <functional>

#include "core/job.hpp"

namespace shoal::pg {

// While this lives, any allocation may have the backend call `release`, which may use the server and may
// destroy this object.
class HeldMemory {
public:
    HeldMemory(std::size_t bytes, std::function<void()> release);
    HeldMemory(const HeldMemory&) = delete;
    HeldMemory& operator=(const HeldMemory&) = delete;
    ~HeldMemory();

private:
    std::size_t bytes_;
};

// Other threads cannot call the server. While this lives, those of the job can ask the backend, which must
// call serve() whenever its latch has been set.
class MemoryRequests {
public:
    explicit MemoryRequests(const Job& job);
    MemoryRequests(const MemoryRequests&) = delete;
    MemoryRequests& operator=(const MemoryRequests&) = delete;
    ~MemoryRequests();

    static void serve();
};

}  // namespace shoal::pg
