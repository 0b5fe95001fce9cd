// The GPU as a device. It has the same members as Cpu, and src/core/cpu.hpp describes them.
// All work goes to the default stream.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "core/cpu.hpp"

namespace shoal {

// Throws GpuError unless a CUDA call succeeded. `action` completes "could not ...".
void check(cudaError_t status, const char* action);

// Allocates device memory that is aligned to 256 bytes. Throws GpuError past shoal.gpu_memory_limit.
void* allocate_gpu(std::size_t bytes);
void free_gpu(void* memory, std::size_t bytes) noexcept;

// An owning, uninitialised array in device memory. It converts to a std::span, for kernels to capture.
template <class T>
class GpuArray {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    using value_type = T;

    GpuArray() = default;
    explicit GpuArray(std::size_t n) : data_(static_cast<T*>(allocate_gpu(n * sizeof(T)))), size_(n) {}
    GpuArray(GpuArray&& other) noexcept { swap(other); }
    GpuArray& operator=(GpuArray&& other) noexcept {
        GpuArray(std::move(other)).swap(*this);
        return *this;
    }
    ~GpuArray() { free_gpu(data_, size_ * sizeof(T)); }

    void swap(GpuArray& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
    }

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T* data() { return data_; }
    const T* data() const { return data_; }
    T* begin() { return data_; }
    const T* begin() const { return data_; }
    T* end() { return data_ + size_; }
    const T* end() const { return data_ + size_; }

private:
    T* data_ = nullptr;
    std::size_t size_ = 0;
};

inline constexpr unsigned warp_size = 32;

namespace kernels {

inline constexpr unsigned loop_block = 256;

template <class Body>
__global__ void __launch_bounds__(loop_block)
    for_each(std::size_t begin, std::size_t end, StopToken stop, Body body) {
    const std::size_t i = begin + std::size_t{blockIdx.x} * loop_block + threadIdx.x;
    if (i < end && !stop.requested()) body(i);
}

// Each block reduces its items to one value of `parts`, and the host combines those.
template <class T, class Value, class Combine>
__global__ void __launch_bounds__(loop_block)
    reduce(std::size_t n, T identity, Value value, Combine combine, T* parts) {
    __shared__ alignas(T) std::byte storage[loop_block * sizeof(T)];
    T* shared = reinterpret_cast<T*>(storage);
    T part = identity;
    for (std::size_t i = blockIdx.x * loop_block + threadIdx.x; i < n; i += gridDim.x * loop_block) {
        part = combine(part, value(i));
    }
    for (unsigned width = loop_block / 2; width > 0; width /= 2) {
        if (threadIdx.x >= width && threadIdx.x < 2 * width) shared[threadIdx.x] = part;
        __syncthreads();
        if (threadIdx.x < width) part = combine(part, shared[threadIdx.x + width]);
    }
    if (threadIdx.x == 0) parts[blockIdx.x] = part;
}

}  // namespace kernels

class Context;

struct LaunchShape {
    dim3 grid;
    dim3 block;
    std::size_t shared_bytes = 0;
};

class Gpu {
public:
    template <class T>
    using Array = GpuArray<T>;

    Gpu(Context& context, Cpu host);

    Job& job() const { return host_.job(); }
    Cpu& host() { return host_; }
    const cudaDeviceProp& properties() const;
    // The flag is in device memory. wait() sets it when the job is stopped, so that a running kernel sees it.
    StopToken stop_token() const;
    // Returns what is left of the GPU budget or of the card's memory, whichever is less.
    std::size_t available_bytes() const;

    template <class Range>
    Array<typename Range::value_type> upload(const Range& values) const {
        Array<typename Range::value_type> result(values.size());
        copy_to_gpu(result.data(), values.data(), values.size() * sizeof(*values.data()));
        return result;
    }

    template <class T>
    Vector<T> download(const Array<T>& values) const {
        Vector<T> result(values.size());
        copy_to_host(result.data(), values.data(), values.size() * sizeof(T));
        return result;
    }

    template <class T>
    T read(const T* value) const {
        T result;
        copy_to_host(&result, value, sizeof(T));
        return result;
    }

    void copy_to_gpu(void* to, const void* from, std::size_t bytes) const;
    void copy_to_host(void* to, const void* from, std::size_t bytes) const;

    // Queues a kernel and returns at once. An empty grid does nothing. A kernel that may return early on the
    // stop token must be followed by wait(), or by kernels that are safe on what it left unwritten.
    template <class... Parameters, class... Arguments>
    void launch(void (*kernel)(Parameters...), const LaunchShape& shape, Arguments&&... arguments) const {
        if (shape.grid.x == 0 || shape.grid.y == 0 || shape.grid.z == 0) return;
        if (shape.shared_bytes > 0) {
            check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       static_cast<int>(shape.shared_bytes)),
                  "reserve shared memory on the GPU");
        }
        kernel<<<shape.grid, shape.block, shape.shared_bytes>>>(std::forward<Arguments>(arguments)...);
        check(cudaGetLastError(), "launch a GPU kernel");
    }

    // Returns when all queued work is done. Throws Stopped or GpuError.
    void wait() const;

    template <class Body>
    void for_each(std::size_t n, Body body, std::size_t /*grain*/ = 0) const {
        // A long loop is launched in slices, so that it reports its progress.
        constexpr std::size_t slice = std::size_t{1} << 24;
        for (std::size_t begin = 0; begin < n; begin += slice) {
            const std::size_t end = std::min(n, begin + slice);
            const auto blocks = static_cast<unsigned>(divide_up(end - begin, kernels::loop_block));
            launch(kernels::for_each<Body>, {blocks, kernels::loop_block}, begin, end, stop_token(), body);
            wait();
            job().report_loop(end, n);
        }
    }

    template <class T, class Value, class Combine>
    T reduce(std::size_t n, T identity, Value value, Combine combine) const {
        Array<T> parts(std::min<std::size_t>(divide_up(n, kernels::loop_block), 1024));
        launch(kernels::reduce<T, Value, Combine>, {static_cast<unsigned>(parts.size()), kernels::loop_block},
               n, identity, value, combine, parts.data());
        T total = identity;
        for (const T& part : download(parts)) total = combine(total, part);
        return total;
    }

    template <class T>
    T exclusive_scan(Array<T>& values) const;

    template <class Key>
    void sort_pairs(Array<Key>& keys, Array<Index>& values, int key_bits = 8 * sizeof(Key)) const;

private:
    Context& context_;
    Cpu host_;
};

}  // namespace shoal
