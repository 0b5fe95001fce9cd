// The CPU as a device. Gpu (cuda/core/gpu.cuh) has the same members, so an algorithm written as a template
// over the device runs on both. Every member returns when its work is done, or throws Stopped.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

#include "core/function_ref.hpp"
#include "core/job.hpp"
#include "core/memory.hpp"

namespace shoal {

class Cpu {
public:
    template <class T>
    using Array = Vector<T>;

    // A thread checks the stop flag after this many items. Pass a smaller grain when an item is costly.
    static constexpr std::size_t default_grain = 2048;

    // The calling thread counts as one of `threads`. A loop uses fewer if the system cannot start them all,
    // and a loop that is started from the body of a parallel loop runs on one.
    Cpu(Job& job, int threads) : job_(job), threads_(threads) {}

    Job& job() const { return job_; }
    // Returns the device for those steps of a job that always run on the CPU.
    Cpu& host() { return *this; }
    int threads() const { return threads_; }
    StopToken stop_token() const { return job_.stop_token(); }
    static std::size_t available_bytes() { return host_budget().available(); }

    // Makes host values readable by loop bodies. Keep both the result and the source alive.
    template <class Range>
    auto upload(const Range& values) const {
        return std::span<const typename Range::value_type>(values);
    }

    template <class T>
    Vector<T> download(Array<T> values) const {
        return values;
    }

    template <class T>
    T read(const T* value) const {
        return *value;
    }

    // Calls body(begin, end) on ranges of at most `grain` items that cover [0, n). Each range starts at a
    // multiple of `grain`. If a body throws, the loop ends early and rethrows. Gpu has no such member.
    void for_ranges(std::size_t n, std::size_t grain, FunctionRef<void(std::size_t, std::size_t)> body) const;

    template <class Body>
    void for_each(std::size_t n, Body body, std::size_t grain = default_grain) const {
        for_ranges(n, grain, [&](std::size_t begin, std::size_t end) {
            for (std::size_t i = begin; i < end; ++i) body(i);
        });
    }

    // The order is not fixed, so `combine` must be exact: a minimum or an integer sum, never a float sum.
    template <class T, class Value, class Combine>
    T reduce(std::size_t n, T identity, Value value, Combine combine) const {
        T total = identity;
        std::mutex mutex;
        for_ranges(n, 8 * default_grain, [&](std::size_t begin, std::size_t end) {
            T part = identity;
            for (std::size_t i = begin; i < end; ++i) part = combine(part, value(i));
            const std::scoped_lock lock(mutex);
            total = combine(total, part);
        });
        return total;
    }

    // Replaces each value by the sum of those before it, and returns the total. T is uint32 or uint64.
    template <class T>
    T exclusive_scan(Array<T>& values) const;

    // Sorts both arrays by key, and keeps the order of equal keys. Keys are uint32 or uint64, and below
    // 2^key_bits. Pointers into the arrays become invalid.
    template <class Key>
    void sort_pairs(Array<Key>& keys, Array<Index>& values, int key_bits = 8 * sizeof(Key)) const;

private:
    Job& job_;
    int threads_;
};

}  // namespace shoal
