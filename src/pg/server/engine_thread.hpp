#pragma once

#include "core/function_ref.hpp"
#include "core/job.hpp"

namespace shoal::pg {

// Runs `work` on a thread that takes no signals, as those that it starts then do not either. Meanwhile the
// backend serves interrupts and reports progress under the given name. However the wait ends, by a result,
// an error or a FATAL exit, the thread has ended first. `work` must not call the server.
void run_on_engine_thread(const char* name, FunctionRef<void(Job&)> work);

}  // namespace shoal::pg
