// Counts the steps that searches take on the CPU, so that a test can bound the work without timing it.
// Only the engine tests and builds with assertions count. Elsewhere, and in every kernel, count_work()
// compiles to nothing.
#pragma once

#include "core/portable.hpp"

namespace shoal {

#if defined(NDEBUG) && !defined(SHOAL_COUNT_WORK)
inline constexpr bool work_is_counted = false;
#else
inline constexpr bool work_is_counted = true;
#endif

// This is the total of all jobs in the process.
inline std::uint64_t counted_work = 0;

SHOAL_HD inline void count_work([[maybe_unused]] std::uint64_t steps = 1) {
#ifndef __CUDA_ARCH__
    if constexpr (work_is_counted) atomic::add(counted_work, steps);
#endif
}

}  // namespace shoal
