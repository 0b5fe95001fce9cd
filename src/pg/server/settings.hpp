// The shoal.* settings, with their current values.
#pragma once

#include <chrono>

#include "core/dispatch.hpp"

namespace shoal::pg {

// Throws an error if the connection's own options would lift a limit that an administrator has set.
void define_settings();

// The threads are one share of shoal.threads, if several processes share a plan node's work.
DeviceOptions device_options(int processes = 1);
bool are_plan_nodes_enabled();
bool are_postgis_joins_enabled();
// Gives the host budget the limit of shoal.memory_limit.
void apply_memory_limit();
std::chrono::milliseconds progress_interval();

}  // namespace shoal::pg
