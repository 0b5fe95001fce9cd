#pragma once

#include "core/machine.hpp"

namespace shoal {

// The right to hold a CUDA context. File locks count the holders across databases without shared memory, and
// the kernel frees the slot of a process that dies.
//
// A slot has two lock files. The holder keeps the first locked throughout, and the second unless it is idle.
// A process that finds no slot free claims an idle one by locking its second file, and then waits for the
// first. The holder notices the claim when it cannot lock the second file again.
class GpuSlot {
public:
    // Throws GpuError if all slots are in use. With a null directory there is no limit.
    GpuSlot(const char* directory, int slots);

    // Lets other processes claim the slot. Call try_resume often from then on, to notice a claim.
    void mark_idle();
    // Returns false if another process has claimed the slot. The holder must then destroy it soon.
    [[nodiscard]] bool try_resume();

private:
    File held_;
    File busy_;
};

}  // namespace shoal
