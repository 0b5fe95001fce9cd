#pragma once

#include "core/function_ref.hpp"
#include "core/job.hpp"

namespace shoal::pg {

// Runs `work` on a thread that takes no signals. Meanwhile the backend serves interrupts, and reports
// progress under the given name. The thread has always ended before the wait does, even on an error or a
// FATAL exit. If no thread can start, `work` runs on the backend's own. `work` must not call the server.
void run_on_engine_thread(const char* name, FunctionRef<void(Job&)> work);

// Runs `work` on the backend's own thread, which cannot serve interrupts meanwhile. So any interrupt ends the
// work. Returns false if that happened and the interrupt did not end the statement.
bool try_on_backend_thread(FunctionRef<void(Job&)> work);

}  // namespace shoal::pg
