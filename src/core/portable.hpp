// These are the few things that code needs in order to be written once for both devices.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>

#ifdef __CUDACC__
#include <cuda/atomic>
#define SHOAL_HD __host__ __device__
#else
#include <atomic>
#define SHOAL_HD
#endif

// Unrolls a short loop, so that the compiler can vectorise the loop around it or keep an array in registers.
// nvcc does that without being asked.
#ifdef __CUDACC__
#define SHOAL_UNROLL
#else
#define SHOAL_UNROLL _Pragma("GCC unroll 16")
#endif

namespace shoal {

// An Index numbers a row, or anything else of which a job has at most max_rows.
using Index = std::uint32_t;
inline constexpr Index no_index = std::numeric_limits<Index>::max();
inline constexpr std::size_t max_rows = std::numeric_limits<std::int32_t>::max();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

SHOAL_HD constexpr std::size_t divide_up(std::size_t n, std::size_t by) {
    return (n + by - 1) / by;
}

SHOAL_HD inline double square(double x) {
    return x * x;
}

// Returns the position of the lowest set bit. The word must not be zero.
template <std::unsigned_integral Word>
SHOAL_HD Index lowest_bit(Word word) {
#ifdef __CUDA_ARCH__
    return (sizeof word == 8 ? __ffsll(word) : __ffs(word)) - 1;
#else
    return std::countr_zero(word);
#endif
}

template <std::unsigned_integral Word>
SHOAL_HD Index bit_count(Word word) {
#ifdef __CUDA_ARCH__
    return sizeof word == 8 ? __popcll(word) : __popc(word);
#else
    return std::popcount(word);
#endif
}

// These are relaxed atomics on plain memory. The end of a parallel loop is the only ordering that engines
// rely on. Each read-modify-write returns the old value.
namespace atomic {

#ifdef __CUDACC__
template <class T>
using Ref = cuda::atomic_ref<T, cuda::thread_scope_device>;
inline constexpr auto relaxed = cuda::memory_order_relaxed;
#else
template <class T>
using Ref = std::atomic_ref<T>;
inline constexpr auto relaxed = std::memory_order_relaxed;
#endif

template <class T>
SHOAL_HD T load(T& place) {
    return Ref<T>(place).load(relaxed);
}

template <class T>
SHOAL_HD void store(T& place, T value) {
    Ref<T>(place).store(value, relaxed);
}

template <class T>
SHOAL_HD T add(T& place, T value) {
    return Ref<T>(place).fetch_add(value, relaxed);
}

template <class T>
SHOAL_HD T compare_exchange(T& place, T expected, T desired) {
    Ref<T>(place).compare_exchange_strong(expected, desired, relaxed);
    return expected;
}

// This reads before it writes, because most values are not the least, and reads do not contend.
template <class T>
SHOAL_HD T min(T& place, T value) {
    T old = load(place);
#ifdef __CUDA_ARCH__
    if (value < old) old = Ref<T>(place).fetch_min(value, relaxed);
#else
    while (value < old && !Ref<T>(place).compare_exchange_weak(old, value, relaxed)) {
    }
#endif
    return old;
}

}  // namespace atomic

// Counts the steps that searches take on the CPU, so that a test can bound the work without timing it.
// Only the engine tests and builds with assertions count. Elsewhere, and in every kernel, count_work()
// compiles to nothing.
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
