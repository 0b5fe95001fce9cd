// These functions let code for 32 items in lockstep be written once. Each item has a *lane*. On the GPU a
// warp runs the code, with a thread for each lane. On the CPU one thread runs it, with loops that vectorise.
//
// Outside the callbacks below, a body runs once on the CPU but in every thread of the warp. So there it may
// branch only on masks and on data that nobody writes meanwhile.
#pragma once

#include <array>

#include "core/cpu.hpp"
#include "core/gpu_access.hpp"

namespace shoal::spatial::lanes {

inline constexpr Index count = 32;

// A mask is a set of lanes, with a bit for each.
using Mask = std::uint32_t;
inline constexpr Mask all = ~Mask{0};

// Returns the first n lanes, or all of them if n is 32 or more.
SHOAL_HD inline Mask first(Index n) {
    return n < count ? (Mask{1} << n) - 1 : all;
}

SHOAL_HD inline bool has(Mask mask, std::size_t lane) {
    return (mask >> lane & 1U) != 0;
}

// A variable with a value for each lane, which only that lane may touch.
template <class T>
class Each {
public:
#ifdef __CUDA_ARCH__
    SHOAL_HD T& operator[](Index /*lane*/) { return value_; }

private:
    T value_{};
#else
    SHOAL_HD T& operator[](Index lane) { return values_[lane]; }

private:
    std::array<T, count> values_{};
#endif
};

// Returns the numbers below 32 for which test(i) holds. Unlike where(), this is for one lane to call alone.
template <class Test>
SHOAL_HD Mask in_one_lane(Test test) {
    std::uint64_t mask = 0;
    for (std::uint64_t i = 0; i < count; ++i) mask |= static_cast<std::uint64_t>(test(i)) << i;
    return static_cast<Mask>(mask);
}

// Returns the lanes for which test(lane) holds. The test should be free of branches, or the loop will not
// vectorise.
template <class Test>
SHOAL_HD Mask where(Test test) {
#ifdef __CUDA_ARCH__
    return __ballot_sync(all, test(threadIdx.x % count));
#else
    return in_one_lane(test);
#endif
}

// Calls step(lane) for each lane in the mask.
template <class Step>
SHOAL_HD void each(Mask mask, Step step) {
#ifdef __CUDA_ARCH__
    if (has(mask, threadIdx.x % count)) step(threadIdx.x % count);
    __syncwarp();
#else
    for (; mask != 0; mask &= mask - 1) step(lowest_bit(mask));
#endif
}

// Does the same as each(all, step), in a loop that can vectorise.
template <class Step>
SHOAL_HD void every(Step step) {
#ifdef __CUDA_ARCH__
    step(threadIdx.x % count);
#else
    for (Index lane = 0; lane < count; ++lane) step(lane);
#endif
}

// Sets one lane's value.
template <class T>
SHOAL_HD void set(Each<T>& values, Index lane, T value) {
#ifdef __CUDA_ARCH__
    if (threadIdx.x % count != lane) return;
#endif
    values[lane] = value;
}

// All lanes get the same answer, so they leave a loop together.
SHOAL_HD inline bool must_stop(StopToken stop) {
#ifdef __CUDA_ARCH__
    return __any_sync(all, stop.requested());
#else
    return stop.requested();
#endif
}

// The flatten attribute compiles everything that the body calls a second time, for AVX2. The shorter way to
// say this is target_clones, on which GCC 13.3 crashes.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__CUDACC__)
template <class Body>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,lzcnt,popcnt")]] void run_with_avx2(Index group,
                                                                               const Body& body) {
    body(group);
}

template <class Body>
void run_group(Index group, const Body& body) {
    __builtin_cpu_supports("x86-64-v3") ? run_with_avx2(group, body) : body(group);
}
#else
template <class Body>
void run_group(Index group, const Body& body) {
    body(group);
}
#endif

// Calls body(group) for each of n groups of lanes. Pass a smaller grain when a group is costly.
template <class Body>
void for_each_group(Cpu& cpu, std::size_t n, Body body, std::size_t grain = 16) {
    cpu.for_each(n, [&](std::size_t group) { run_group(static_cast<Index>(group), body); }, grain);
}

// This is defined in cuda/spatial/lanes.cuh.
template <class Body>
void for_each_group(Gpu& gpu, std::size_t n, Body body, std::size_t grain = 0);

}  // namespace shoal::spatial::lanes
