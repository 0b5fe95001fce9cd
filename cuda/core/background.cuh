// Threads that use CUDA beside a job.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <utility>

#include "core/job.hpp"
#include "core/thread.hpp"

namespace shoal {

// Reports a thread that cannot start as a GpuError, because the job can still run on the CPU.
inline std::jthread start_gpu_thread(std::function<void()> body) {
    try {
        return start_thread(std::move(body));
    } catch (const Error& error) {
        throw GpuError(error.state, error.message, error.hint);
    }
}

// A value that a thread of its own computes. Starting CUDA and creating a context can take seconds and cannot
// be interrupted. They run here so that a stopped job can simply stop waiting. The destructor waits.
template <class T>
class Background {
public:
    explicit Background(std::function<T()> compute) {
        const auto task = std::make_shared<std::packaged_task<T()>>(std::move(compute));
        result_ = task->get_future();
        thread_ = start_gpu_thread([task] { (*task)(); });
    }

    bool is_ready() const { return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

    // Returns the value, or throws what its computation threw.
    const T& get() const { return result_.get(); }

    // Does the same, but throws Stopped if the job is stopped first.
    const T& await(const Job& job) const {
        while (result_.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) job.check_stop();
        return get();
    }

private:
    std::shared_future<T> result_;
    std::jthread thread_;
};

}  // namespace shoal
