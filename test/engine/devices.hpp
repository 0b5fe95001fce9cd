// Runs engine code in tests. With SHOAL_DEVICE=gpu in the environment, the device under test is the GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string_view>

#include "core/dispatch.hpp"

namespace shoal::test {

inline bool gpu_is_under_test() {
    const char* device = std::getenv("SHOAL_DEVICE");
    return device != nullptr && std::string_view(device) == "gpu";
}

// Begin a test with this if it checks nothing without a GPU, as when it compares the GPU with the CPU.
#define SKIP_WITHOUT_GPU() \
    if (!::shoal::test::gpu_is_under_test()) GTEST_SKIP() << "This test needs SHOAL_DEVICE=gpu."

// The GPU takes every seventh seed, because its sanitizers make each launch slow.
inline int seed_step() {
    return gpu_is_under_test() ? 7 : 1;
}

// Returns body(cpu).
template <class Body>
auto on_cpu(int threads, const Body& body) {
    Job job;
    Cpu cpu(job, threads);
    return body(cpu);
}

// Returns body(device) for the device under test, which has gpu_memory_limit bytes if it is the GPU. There
// is no fallback: a GPU that fails fails the test.
template <class Body>
auto on_device(const Body& body, std::size_t gpu_memory_limit = 0) {
    constexpr int threads = 3;
    if (!gpu_is_under_test()) return on_cpu(threads, body);
    std::optional<decltype(on_cpu(threads, body))> result;
    Job job;
    as_work(
        [&](auto& device) { result = body(device); },
        [&](const Work& work) { with_gpu(job, {.memory_limit = gpu_memory_limit}, threads, work.on_gpu); });
    return std::move(result).value();
}

// Returns the result of an engine's request on the device under test.
template <class Request>
auto solved(const Request& request) {
    return on_device([&](auto& device) { return solve(device, request); });
}

}  // namespace shoal::test
