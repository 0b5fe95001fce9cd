#pragma once

#include <array>
#include <cstddef>

#include "core/check.cuh"

namespace shoal {

// This process's CUDA context on one card, with the buffers and the stream that last as long as it does.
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
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    const cudaDeviceProp& properties() const { return properties_; }
    const std::array<Stage, 2>& stages() const { return stages_; }

    // Makes the context current on this thread, for a new job.
    void begin_job();

    const int* stop_flag() const { return stop_flag_; }
    // Sets the flag through a second stream, so that the write does not wait for the running kernel.
    void raise_stop_flag();

private:
    void open();
    void close() const noexcept;

    int id_;
    cudaDeviceProp properties_{};
    std::array<Stage, 2> stages_;
    cudaStream_t side_stream_ = nullptr;
    int* stop_flag_ = nullptr;
    bool stop_flag_is_set_ = true;
};

}  // namespace shoal
