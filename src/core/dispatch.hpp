// Choosing a device for a job, and falling back when the GPU fails.
#pragma once

#include <string>

#include "core/cpu.hpp"
#include "core/gpu_access.hpp"

namespace shoal {

enum class DeviceChoice : int { automatic, cpu, gpu };

struct DeviceOptions {
    DeviceChoice choice = DeviceChoice::automatic;
    int threads = 1;
    GpuOptions gpu;
};

// An engine's estimate of a job's running time, from its size alone. It affects the choice of device, and
// never the result.
struct Cost {
    double cpu_seconds = 0;         // This is the time on one thread.
    double gpu_seconds = 0;         // This is the time on an H100 that has its context, with transfers.
    double gpu_float8_seconds = 0;  // This part of gpu_seconds is bound by float8 arithmetic.
    double max_threads = infinity;  // The job can keep this many CPU threads busy.
};

// Where a job ran, and why there.
struct Placement {
    bool on_gpu = false;
    std::string reason;
    bool gpu_failed = false;
};

// A job for either device. After a GPU failure it runs again on the CPU, so it must not change its input.
struct Work {
    FunctionRef<void(Cpu&)> on_cpu;
    FunctionRef<void(Gpu&)> on_gpu;
};

// Jobs that are each too small to pay for a CUDA context may do so together, as the batches of a window do.
class MissedSavings {
public:
    // Adds the seconds that the GPU would save a job. Returns true when a run of jobs passes a context's
    // cost.
    bool context_pays(double saving, std::chrono::steady_clock::time_point now);

private:
    double seconds_ = 0;
    std::chrono::steady_clock::time_point last_asked_;
};

// Returns true if starting a thread would cost about as much as the job.
bool is_too_small_for_threads(const Cost& cost);

// Returns true if it pays to create the CUDA context while a job's input is still being read.
bool should_open_gpu_early(const DeviceOptions& options, const Cost& cost, double reading_seconds);

// Starts to create the CUDA context. A job waits for it only if the GPU saves more time than the wait takes.
void open_gpu_early(const GpuOptions& options);

// Runs the work on the device that the options name, or on the one that is expected to be faster.
Placement dispatch(Job& job, const DeviceOptions& options, const Cost& cost, const Work& work);

// Wraps body(device) as a Work, and returns use(work). Engines declare their functions for Gpu& in every
// build, but only a build with CUDA defines them, so only that build compiles the call.
template <class Body, class Use>
auto as_work(const Body& body, const Use& use) {
#ifdef SHOAL_WITH_CUDA
    return use(Work{[&](Cpu& cpu) { body(cpu); }, [&](Gpu& gpu) { body(gpu); }});
#else
    return use(Work{[&](Cpu& cpu) { body(cpu); }, [](Gpu& /*gpu*/) {}});
#endif
}

}  // namespace shoal
