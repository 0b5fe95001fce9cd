#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace shoal {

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

}  // namespace shoal
