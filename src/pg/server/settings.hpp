// The shoal.* settings, as they stand now.
#pragma once

#include <chrono>

#include "core/dispatch.hpp"

namespace shoal::pg {

void define_settings();

DeviceOptions device_options();
// Gives the host budget the limit of shoal.memory_limit.
void apply_memory_limit();
std::chrono::milliseconds progress_interval();

}  // namespace shoal::pg
