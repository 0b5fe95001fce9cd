// Access to the GPU for code that nvcc does not compile. cuda/core implements it, or else without_cuda.cpp.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "core/job.hpp"

namespace shoal {

class Gpu;

struct GpuOptions {
    int id = 0;
    std::size_t memory_limit = 0;  // With 0, the limit is half of the card's memory.
    // At most max_sessions processes hold a context at once. They are counted by lock files in
    // slot_directory. If that is null, there is no limit.
    const char* slot_directory = nullptr;
    int max_sessions = 0;
    // With 0, a context stays until another process needs its slot.
    std::chrono::milliseconds idle_timeout{0};
};

struct GpuDescription {
    std::string name;
    std::size_t memory_bytes = 0;
    bool usable = false;
    std::string detail;
    int float8_slowdown = 2;  // Float4 arithmetic is this many times as fast as float8.
};

// Lists the cards in order of id, without creating a context. Throws GpuError if there is no driver or no
// card.
const std::vector<GpuDescription>& describe_gpus(Job& job);

// Returns true if this process has a CUDA context on that card or is creating one.
bool holds_gpu_context(int id);

// Creates the context in the background. It reports no failure, because with_gpu will try again.
void start_opening_gpu(const GpuOptions& options);

// Returns the card's GpuDescription::float8_slowdown. The first call creates the context. Throws GpuError.
int float8_slowdown(Job& job, const GpuOptions& options);

// Runs `work` with the GPU, and creates the context if there is none. Transfers and the steps on the host use
// `threads` CPU threads. Throws GpuError.
void with_gpu(Job& job, const GpuOptions& options, int threads, FunctionRef<void(Gpu&)> work);

// Waits for the threads that use CUDA in the background, and destroys the context. Call it before exit(),
// which shuts CUDA down.
void close_gpu();

}  // namespace shoal
