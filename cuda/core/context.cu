#include "core/context.cuh"

namespace shoal {

Context::Context(int id) : id_(id) {
    try {
        open();
    } catch (...) {
        close();
        throw;
    }
}

Context::~Context() {
    close();
}

void Context::open() {
    constexpr const char* action = "open the GPU";
    check(cudaSetDevice(id_), action);
    check(cudaGetDeviceProperties(&properties_, id_), action);
    check(cudaStreamCreateWithFlags(&side_stream_, cudaStreamNonBlocking), action);
    check(cudaMalloc(&stop_flag_, sizeof *stop_flag_), action);
    for (Stage& stage : stages_) {
        check(cudaMallocHost(&stage.buffer, stage_bytes), action);
        check(cudaEventCreateWithFlags(&stage.copied, cudaEventDisableTiming), action);
    }
}

// The reset frees all that open() created. It would free nothing on a thread that has not set the device.
void Context::close() const noexcept {
    if (cudaSetDevice(id_) == cudaSuccess) cudaDeviceReset();
    cudaGetLastError();
}

void Context::begin_job() {
    check(cudaSetDevice(id_), "use the GPU");
    if (stop_flag_is_set_) check(cudaMemset(stop_flag_, 0, sizeof *stop_flag_), "use the GPU");
    stop_flag_is_set_ = false;
}

void Context::raise_stop_flag() {
    // The flag is set by a copy, because a memset is a kernel and would wait for a free multiprocessor.
    static constexpr int set = 1;
    stop_flag_is_set_ = true;
    check(cudaMemcpyAsync(stop_flag_, &set, sizeof set, cudaMemcpyHostToDevice, side_stream_),
          "stop the GPU");
    check(cudaStreamSynchronize(side_stream_), "stop the GPU");
}

}  // namespace shoal
