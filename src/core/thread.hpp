// Single threads, and the pool on which Cpu's loops run.
#pragma once

#include <functional>
#include <thread>

#include "core/function_ref.hpp"

namespace shoal {

// Starts a thread that has all signals blocked, because PostgreSQL's handlers must run on the backend's own
// thread. Start every thread here. Throws an Error of SQLSTATE 53000 if the system refuses.
std::jthread start_thread(std::function<void()> body);

// Calls task(0) on this thread, and meanwhile offers task(1) to task(threads - 1) to the pool's workers. An
// offer that no worker has taken when task(0) returns is withdrawn, so each call must go on until no work is
// left. No worker helps while the pool is busy, as it is for a loop inside a loop, or if none can be started.
// Returns when all calls have ended. `task` must not throw.
void run_on_thread_pool(int threads, FunctionRef<void(int)> task);

}  // namespace shoal
