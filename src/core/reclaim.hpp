// Lets whoever holds memory that it could do without give it back, before shoal.memory_limit raises an error.
#pragma once

#include <atomic>
#include <cstddef>

namespace shoal {

// This much of what host_budget() has given out would come back on demand.
inline std::atomic<std::size_t> reclaimable_bytes = 0;

// A thread that finds too little in host_budget() calls `reclaim`, and then looks once more.
void on_lack_of_host_memory(void (*reclaim)());

}  // namespace shoal
