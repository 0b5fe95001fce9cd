#include "core/gpu.cuh"

#include <chrono>
#include <cstring>
#include <thread>

#include "core/context.cuh"
#include "core/error.hpp"
#include "core/memory.hpp"

namespace shoal {
namespace {

// Up to this size, our pinned buffers are no faster than the driver's own staging.
constexpr std::size_t direct_copy_bytes = std::size_t{1} << 20;

void copy_in_threads(const Cpu& cpu, std::byte* to, const std::byte* from, std::size_t bytes) {
    cpu.for_ranges(bytes, std::size_t{512} << 10, [=](std::size_t begin, std::size_t end) {
        std::memcpy(to + begin, from + begin, end - begin);
    });
}

}  // namespace

void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    // The runtime remembers the error, and would report it again after the next launch.
    cudaGetLastError();
    throw GpuError(status == cudaErrorMemoryAllocation ? sqlstate::out_of_memory : sqlstate::system_error,
                   concat("could not ", action, ": ", cudaGetErrorString(status)),
                   "With shoal.device set to auto or cpu, the job runs on the CPU.");
}

void* allocate_gpu(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    Budget& budget = gpu_budget();
    if (!budget.try_charge(bytes)) {
        throw GpuError(
            sqlstate::out_of_memory,
            concat("the job needs more GPU memory than shoal.gpu_memory_limit (", size_text(budget.limit()),
                   ")"),
            "Raise shoal.gpu_memory_limit, or set shoal.device to auto or cpu.",
            concat("It holds ", size_text(budget.used()), " and asked for ", size_text(bytes), " more."));
    }
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status != cudaSuccess) budget.refund(bytes);
    check(status, "allocate GPU memory");
    return memory;
}

void free_gpu(void* memory, std::size_t bytes) noexcept {
    if (memory == nullptr) return;
    cudaFree(memory);
    gpu_budget().refund(bytes);
}

Gpu::Gpu(Context& context, Cpu host) : context_(context), host_(host) {}

const cudaDeviceProp& Gpu::properties() const {
    return context_.properties();
}

StopToken Gpu::stop_token() const {
    return {context_.stop_flag()};
}

std::size_t Gpu::available_bytes() const {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "ask the GPU for its free memory");
    return std::min(free, gpu_budget().available());
}

void Gpu::wait() const {
    using namespace std::chrono_literals;
    // Most kernels end sooner than a sleeping thread wakes, so spin at first.
    const auto spin_until = std::chrono::steady_clock::now() + 3ms;
    cudaError_t status = cudaSuccess;
    while ((status = cudaStreamQuery(nullptr)) == cudaErrorNotReady) {
        if (host_.stop_token().requested()) {
            context_.raise_stop_flag();
            status = cudaStreamSynchronize(nullptr);
            break;
        }
        if (std::chrono::steady_clock::now() > spin_until) std::this_thread::sleep_for(100us);
    }
    check(status, "run a GPU kernel");
    job().check_stop();
}

void Gpu::copy_to_gpu(void* to, const void* from, std::size_t bytes) const {
    constexpr const char* action = "copy to the GPU";
    wait();
    if (bytes <= direct_copy_bytes) return check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), action);
    for (std::size_t done = 0, turn = 0; done < bytes; done += Context::stage_bytes, turn ^= 1) {
        const Context::Stage& stage = context_.stages()[turn];
        const std::size_t size = std::min(Context::stage_bytes, bytes - done);
        check(cudaEventSynchronize(stage.copied), action);
        copy_in_threads(host_, stage.buffer, static_cast<const std::byte*>(from) + done, size);
        check(cudaMemcpyAsync(static_cast<std::byte*>(to) + done, stage.buffer, size, cudaMemcpyHostToDevice),
              action);
        check(cudaEventRecord(stage.copied), action);
    }
    wait();
}

void Gpu::copy_to_host(void* to, const void* from, std::size_t bytes) const {
    constexpr const char* action = "copy from the GPU";
    wait();
    if (bytes <= direct_copy_bytes) return check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), action);
    const auto size_at = [&](std::size_t offset) { return std::min(Context::stage_bytes, bytes - offset); };
    const auto request = [&](std::size_t offset, const Context::Stage& stage) {
        check(cudaMemcpyAsync(stage.buffer, static_cast<const std::byte*>(from) + offset, size_at(offset),
                              cudaMemcpyDeviceToHost),
              action);
        check(cudaEventRecord(stage.copied), action);
    };
    const auto& stages = context_.stages();
    request(0, stages[0]);
    // All threads touch the pages of the destination first. During the copy, only a few threads could share
    // the page faults, because a stage covers only a few huge pages.
    host_.for_ranges(bytes, huge_page_bytes, [=](std::size_t begin, std::size_t /*end*/) {
        static_cast<std::byte*>(to)[begin] = {};
    });
    for (std::size_t done = 0, turn = 0; done < bytes; done += Context::stage_bytes, turn ^= 1) {
        if (done + Context::stage_bytes < bytes) request(done + Context::stage_bytes, stages[turn ^ 1]);
        check(cudaEventSynchronize(stages[turn].copied), action);
        copy_in_threads(host_, static_cast<std::byte*>(to) + done, stages[turn].buffer, size_at(done));
    }
}

}  // namespace shoal
