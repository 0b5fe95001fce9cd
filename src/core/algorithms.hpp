// Small parallel algorithms for either device.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "core/cpu.hpp"

namespace shoal {

// An owning array in the device's memory, uninitialised. Loop bodies capture a std::span of it.
template <class Device, class T>
using ArrayOn = typename Device::template Array<T>;

// This is the type that upload() returns: a view of the host's values on the CPU, and a copy on the GPU.
template <class Device, class T>
using UploadedTo = decltype(std::declval<Device&>().upload(std::span<const T>()));

// Returns value(0), value(1), ..., value(n - 1).
template <class T, class Device, class Value>
ArrayOn<Device, T> tabulate(Device& device, std::size_t n, Value value,
                            std::size_t grain = Cpu::default_grain) {
    ArrayOn<Device, T> result(n);
    T* out = result.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) { out[i] = value(i); }, grain);
    return result;
}

template <class Device, class T>
ArrayOn<Device, T> filled(Device& device, std::size_t n, T value) {
    return tabulate<T>(device, n, [=] SHOAL_HD(std::size_t /*i*/) { return value; });
}

// Returns 0, 1, ..., n - 1.
template <class Device>
ArrayOn<Device, Index> indices(Device& device, std::size_t n) {
    return tabulate<Index>(device, n, [] SHOAL_HD(std::size_t i) { return static_cast<Index>(i); });
}

// Returns values[order[0]], values[order[1]] and so on.
template <class Device, class T>
ArrayOn<Device, T> gather(Device& device, const T* values, std::span<const Index> order) {
    return tabulate<T>(device, order.size(), [=] SHOAL_HD(std::size_t i) { return values[order[i]]; });
}

// Unlike the copy constructor, this can be stopped.
template <class T>
Vector<T> copy_of(const Cpu& cpu, const Vector<T>& values) {
    Vector<T> result(values.size());
    cpu.for_each(values.size(), [&](std::size_t i) { result[i] = values[i]; });
    return result;
}

// Grows an array if it is smaller, and then discards its contents. It never holds the old and the new array
// at once.
template <class Array>
auto* make_room(Array& array, std::size_t size) {
    if (array.size() < size) {
        array = Array();
        array = Array(size);
    }
    return array.data();
}

// Adds value(i) for each i in [0, n). The values are whole numbers, or conditions that count as 0 or 1.
template <class Device, class Value>
std::uint64_t sum_over(Device& device, std::size_t n, Value value) {
    return device.reduce(n, std::uint64_t{0}, value, std::plus());
}

// Returns each i in [0, n) for which keep(i) holds, in ascending order.
template <class Device, class Keep>
ArrayOn<Device, Index> indices_where(Device& device, std::size_t n, Keep keep) {
    ArrayOn<Device, Index> positions(n + 1);
    Index* position = positions.data();
    device.for_each(n + 1, [=] SHOAL_HD(std::size_t i) { position[i] = i < n && keep(i) ? 1 : 0; });
    ArrayOn<Device, Index> result(device.exclusive_scan(positions));
    Index* out = result.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        if (position[i] != position[i + 1]) out[position[i]] = static_cast<Index>(i);
    });
    return result;
}

// Returns the first i in [begin, end) for which before(i) is false, or end. This is a binary search, so
// before(i) must stay false from there on.
template <class Position, class Before>
SHOAL_HD Position partition_point(Position begin, Position end, Before before) {
    while (begin < end) {
        const Position middle = begin + (end - begin) / 2;
        if (before(middle)) {
            begin = middle + 1;
        } else {
            end = middle;
        }
    }
    return begin;
}

inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

// Returns an integer that sorts as the number does. Both zeros get the same key.
SHOAL_HD inline std::uint64_t sort_key(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
    return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

SHOAL_HD inline double from_sort_key(std::uint64_t key) {
    return std::bit_cast<double>((key & sign_bit) != 0 ? key ^ sign_bit : ~key);
}

}  // namespace shoal
