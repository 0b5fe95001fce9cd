#include "core/dispatch.hpp"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <thread>
#include <utility>

namespace shoal {
namespace {

// A job that is shorter than this stays on one thread.
constexpr double threading_seconds = 1e-3;
// These are the times to create a CUDA context, and the fixed cost of a job on the GPU.
constexpr double context_seconds = 0.2;
constexpr double gpu_call_seconds = 3e-4;
// Memory bandwidth and serial steps keep a job from scaling perfectly.
constexpr double gain_per_further_thread = 0.75;
// The engines' estimates are for an H100, whose float8 arithmetic has half the speed of its float4.
constexpr int h100_float8_slowdown = 2;

using Clock = std::chrono::steady_clock;

Clock::time_point opened_early_at;

// Returns the time that the GPU saves, if its context already exists.
double seconds_saved(const DeviceOptions& options, const Cost& cost) {
    const double threads = std::clamp<double>(cost.max_threads, 1, options.threads);
    const double on_cpu = cost.cpu_seconds / (1 + gain_per_further_thread * (threads - 1));
    return on_cpu - cost.gpu_seconds - gpu_call_seconds;
}

bool gpu_is_faster(Job& job, const DeviceOptions& options, const Cost& cost) {
    const double saving = seconds_saved(options, cost);
    static MissedSavings missed;
    // A job that is smaller than its forecast may finish on the CPU before the context is ready.
    const std::chrono::duration<double> opening = Clock::now() - opened_early_at;
    if (saving <= std::max(context_seconds - opening.count(), 0.0)) return false;
    if (!holds_gpu_context(options.gpu.id) && !missed.context_pays(saving, Clock::now())) return false;

    // The card is asked last, because the question starts CUDA.
    const double slowdown = float8_slowdown(job, options.gpu);
    return cost.gpu_float8_seconds * (slowdown / h100_float8_slowdown - 1) < saving;
}

// Waits a little for a slot, because a holder gives way only after it has been idle for a moment.
void run_on_gpu_when_free(Job& job, const DeviceOptions& options, const Work& work) {
    using namespace std::chrono_literals;
    for (const auto deadline = Clock::now() + 2s;; job.check_stop()) {
        try {
            return with_gpu(job, options.gpu, options.threads, work.on_gpu);
        } catch (const GpuError& error) {
            const bool lacks_slot = error.state == sqlstate::configuration_limit_exceeded;
            if (!lacks_slot || Clock::now() > deadline) throw;
        }
        std::this_thread::sleep_for(20ms);
    }
}

}  // namespace

bool MissedSavings::context_pays(double saving, Clock::time_point now) {
    using namespace std::chrono_literals;
    if (now - std::exchange(last_asked_, now) > 2s) seconds_ = 0;
    seconds_ += saving;
    if (seconds_ <= context_seconds) return false;
    // If another process takes the slot, the next context must pay for itself again.
    seconds_ = 0;
    return true;
}

bool is_too_small_for_threads(const Cost& cost) {
    return cost.cpu_seconds < threading_seconds;
}

bool should_open_gpu_early(const DeviceOptions& options, const Cost& cost, double reading_seconds) {
    if (options.choice == DeviceChoice::cpu || holds_gpu_context(options.gpu.id)) return false;
    // A context takes one of few slots, so it must save some time even if reading hides all of its cost.
    constexpr double least_saving = 0.1;
    return options.choice == DeviceChoice::gpu ||
           seconds_saved(options, cost) > std::max(context_seconds - reading_seconds, least_saving);
}

void open_gpu_early(const GpuOptions& options) {
    opened_early_at = Clock::now();
    start_opening_gpu(options);
}

Placement dispatch(Job& job, const DeviceOptions& options, const Cost& cost, const Work& work) {
    assert(options.threads >= 1);
    if (options.choice == DeviceChoice::gpu) {
        run_on_gpu_when_free(job, options, work);
        return {.on_gpu = true, .reason = "shoal.device is gpu"};
    }
    const bool is_small = is_too_small_for_threads(cost);
    Placement placement{.reason =
                            options.choice == DeviceChoice::cpu ? "shoal.device is cpu" : "faster on CPU"};
    if (options.choice == DeviceChoice::automatic && !is_small) {
        try {
            if (gpu_is_faster(job, options, cost)) {
                with_gpu(job, options.gpu, options.threads, work.on_gpu);
                return {.on_gpu = true, .reason = "faster on GPU"};
            }
        } catch (const GpuError& error) {
            placement = {.reason = error.message, .gpu_failed = true};
        }
    }
    Cpu cpu(job, is_small ? 1 : options.threads);
    work.on_cpu(cpu);
    return placement;
}

}  // namespace shoal
