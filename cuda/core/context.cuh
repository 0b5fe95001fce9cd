// The cards that CUDA finds, and a context on one of them.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/function_ref.hpp"
#include "core/gpu.cuh"
#include "core/gpu_access.hpp"

namespace shoal {

// Lists the cards in order of id. Throws GpuError if there is no driver or no card. The first call starts
// CUDA, which takes a fifth of a second.
std::vector<GpuDescription> find_gpus();

// A CUDA context on one card, with the buffers and the stream that last as long as it does. It is not the
// card's primary context, which other libraries in the process may use. The runtime works in whichever
// context is current, so call it only within use(), and never call cudaSetDevice(), which selects the primary
// one.
class Context {
public:
    // Transfers go through pinned buffers that threads fill, one while the other is on the bus. That is
    // several times faster than a copy from pageable memory, and pinning a whole input costs more than both.
    struct Stage {
        std::byte* buffer = nullptr;
        cudaEvent_t copied = nullptr;
    };
    static constexpr std::size_t stage_bytes = std::size_t{8} << 20;

    explicit Context(int id);

    const cudaDeviceProp& properties() const { return properties_; }
    const std::array<Stage, 2>& stages() const { return stages_; }

    // Runs a job with this context current on the calling thread, and then restores the one before.
    void use(FunctionRef<void()> job);
    // Returns the sticky error, if any, that a failed job left behind. CUDA is then of no more use to the
    // process.
    cudaError_t sticky_error() const { return sticky_error_; }

    const int* stop_flag() const { return stop_flag_; }
    // Sets the flag through a second stream, so that the write does not wait for the running kernel.
    void raise_stop_flag();

private:
    // Destroying the context frees all that was created in it.
    struct Destroy {
        void operator()(CUcontext context) const noexcept;
    };

    std::unique_ptr<CUctx_st, Destroy> handle_;
    cudaError_t sticky_error_ = cudaSuccess;
    cudaDeviceProp properties_{};
    std::array<Stage, 2> stages_;
    cudaStream_t side_stream_ = nullptr;
    int* stop_flag_ = nullptr;
    bool stop_flag_is_set_ = true;
};

}  // namespace shoal
