// The worker threads of this process, which Cpu's loops run on.
#pragma once

#include "core/function_ref.hpp"

namespace shoal {

// Calls task(0) on this thread, and meanwhile offers task(1) to task(threads - 1) to the workers. An offer
// that no worker has taken when task(0) returns is withdrawn, so each call must go on until no work is left.
// No worker helps while the pool is busy, as it is for a loop inside a loop, or if none can be started.
// Returns when all calls have ended. `task` must not throw.
void run_on_thread_pool(int threads, FunctionRef<void(int)> task);

}  // namespace shoal
