#pragma once

#include <functional>
#include <thread>

namespace shoal {

// Starts a thread that has all signals blocked, because PostgreSQL's handlers must run on the backend's own
// thread. Start every thread here. Throws an Error of SQLSTATE 53000 if the system refuses.
std::jthread start_thread(std::function<void()> body);

}  // namespace shoal
