// Gpu's scan and sort. They are instantiated here alone because CUB is slow to compile.
#include <cassert>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "core/gpu.cuh"

namespace shoal {
namespace {

// A CUB algorithm is called twice: to learn how much scratch memory it needs, then to run.
template <class Algorithm>
void run_cub(const Gpu& gpu, const char* action, Algorithm algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes), action);
    GpuArray<std::byte> scratch(bytes);
    check(algorithm(scratch.data(), bytes), action);
    gpu.wait();
}

}  // namespace

template <class T>
T Gpu::exclusive_scan(Array<T>& values) const {
    if (values.empty()) return 0;
    const T last = read(values.end() - 1);
    run_cub(*this, "scan on the GPU", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data(), values.size());
    });
    return read(values.end() - 1) + last;
}

template <class Key>
void Gpu::sort_pairs(Array<Key>& keys, Array<Index>& values, int key_bits) const {
    assert(keys.size() == values.size() && keys.size() <= no_index);
    if (keys.size() <= 1 || key_bits == 0) return;
    Array<Key> other_keys(keys.size());
    Array<Index> other_values(keys.size());
    cub::DoubleBuffer<Key> key_buffers(keys.data(), other_keys.data());
    cub::DoubleBuffer<Index> value_buffers(values.data(), other_values.data());
    run_cub(*this, "sort on the GPU", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers,
                                               static_cast<Index>(keys.size()), 0, key_bits);
    });
    if (key_buffers.selector != 0) keys.swap(other_keys);
    if (value_buffers.selector != 0) values.swap(other_values);
}

template std::uint32_t Gpu::exclusive_scan(Array<std::uint32_t>&) const;
template std::uint64_t Gpu::exclusive_scan(Array<std::uint64_t>&) const;
template void Gpu::sort_pairs(Array<std::uint32_t>&, Array<Index>&, int) const;
template void Gpu::sort_pairs(Array<std::uint64_t>&, Array<Index>&, int) const;

}  // namespace shoal
