#include "core/cpu.hpp"

#include <atomic>
#include <bit>
#include <cassert>
#include <exception>
#include <functional>
#include <numeric>
#include <vector>

#include "core/thread.hpp"

namespace shoal {
namespace {

// A loop over [0, n) that several threads run together. Each starts on a contiguous share of its own, so that
// they do not all fault on the same huge page of a new array. A thread that has finished its share helps with
// the others.
class ParallelLoop {
public:
    ParallelLoop(Job& job, std::size_t n, std::size_t threads, FunctionRef<void(std::size_t)> body)
        : job_(job), body_(body), n_(n), chunk_(divide_up(n, chunks_per_share * threads)), shares_(threads) {
        for (std::size_t i = 0; i < threads; ++i) {
            shares_[i].next.store(n * i / threads, std::memory_order_relaxed);
            shares_[i].end = n * (i + 1) / threads;
        }
    }

    // Rethrows the first exception of the body, after all threads have left the loop.
    void run() {
        run_on_thread_pool(static_cast<int>(shares_.size()), [this](int thread) { take_part(thread); });
        if (failure_) std::rethrow_exception(failure_);
        assert(done_ == n_);
    }

private:
    // Chunks are far smaller than a share, because the cost of items is often uneven.
    static constexpr std::size_t chunks_per_share = 32;

    struct alignas(64) Share {
        std::atomic<std::size_t> next;
        std::size_t end = 0;
    };

    void take_part(std::size_t thread) noexcept {
        try {
            for (std::size_t i = 0; i < shares_.size(); ++i) work_on(shares_[(thread + i) % shares_.size()]);
        } catch (...) {
            if (!has_failed_.exchange(true)) failure_ = std::current_exception();
        }
    }

    void work_on(Share& share) {
        while (share.next < share.end && !has_failed_) {
            const std::size_t begin = share.next.fetch_add(chunk_);
            if (begin >= share.end) return;
            const std::size_t end = std::min(begin + chunk_, share.end);
            for (std::size_t i = begin; i < end && !has_failed_; ++i) body_(i);
            report(end - begin);
        }
    }

    // Progress is written only when the percentage changes, since all threads read the job's stop flag.
    void report(std::size_t items) {
        const std::size_t done = done_ += items;
        if (100 * done / n_ != 100 * (done - items) / n_) job_.report_loop(done, n_);
    }

    Job& job_;
    FunctionRef<void(std::size_t)> body_;
    std::size_t n_;
    std::size_t chunk_;
    std::vector<Share> shares_;
    std::atomic<bool> has_failed_ = false;
    std::exception_ptr failure_;
    alignas(64) std::atomic<std::size_t> done_ = 0;
};

constexpr std::size_t insertion_sort_rows = 64;
constexpr std::size_t block_rows = 1 << 16;

template <class Key>
void insertion_sort(Vector<Key>& keys, Vector<Index>& values) {
    for (std::size_t i = 1; i < keys.size(); ++i) {
        for (std::size_t j = i; j > 0 && keys[j] < keys[j - 1]; --j) {
            std::swap(keys[j], keys[j - 1]);
            std::swap(values[j], values[j - 1]);
        }
    }
}

}  // namespace

void Cpu::for_ranges(std::size_t n, std::size_t grain,
                     FunctionRef<void(std::size_t, std::size_t)> body) const {
    assert(grain > 0 && threads_ > 0);
    const std::size_t ranges = divide_up(n, grain);
    const auto run = [&](std::size_t range) {
        job_.check_stop();
        body(range * grain, std::min(n, (range + 1) * grain));
    };
    if (threads_ == 1 || ranges <= 1) {
        for (std::size_t range = 0; range < ranges; ++range) {
            run(range);
            job_.report_loop(range + 1, ranges);
        }
    } else {
        ParallelLoop(job_, ranges, std::min<std::size_t>(threads_, ranges), run).run();
    }
    job_.check_stop();
}

template <class T>
T Cpu::exclusive_scan(Array<T>& values) const {
    constexpr std::size_t block = 1 << 16;
    const auto scan = [](std::span<T> part, T sum) {
        for (T& value : part) sum += std::exchange(value, sum);
        return sum;
    };
    if (values.size() <= block) return scan(values, 0);

    Vector<T> block_sums(divide_up(values.size(), block));
    for_ranges(values.size(), block, [&](std::size_t begin, std::size_t end) {
        block_sums[begin / block] = std::reduce(values.data() + begin, values.data() + end);
    });
    const T total = scan(block_sums, 0);
    for_ranges(values.size(), block, [&](std::size_t begin, std::size_t end) {
        scan({values.data() + begin, end - begin}, block_sums[begin / block]);
    });
    return total;
}

template std::uint32_t Cpu::exclusive_scan(Array<std::uint32_t>&) const;
template std::uint64_t Cpu::exclusive_scan(Array<std::uint64_t>&) const;

// This is a parallel least-significant-digit radix sort. It is stable, as the GPU's sort is, takes linear
// time, and can be stopped.
template <class Key>
void Cpu::sort_pairs(Array<Key>& keys, Array<Index>& values, int /*key_bits*/) const {
    assert(keys.size() == values.size());
    const std::size_t n = keys.size();
    if (n <= insertion_sort_rows) return insertion_sort(keys, values);

    const int digit_bits = n < block_rows ? 8 : 11;
    const std::size_t digits = std::size_t{1} << digit_bits;
    const std::size_t blocks = divide_up(n, block_rows);
    Vector<Key> next_keys(n);
    Vector<Index> next_values(n);
    Vector<Index> starts(digits * blocks);

    // Bits in which all keys agree need no pass.
    Key unsorted_bits = reduce(n, Key{0}, [&](std::size_t i) { return keys[i] ^ keys[0]; }, std::bit_or());
    while (unsorted_bits != 0) {
        const int shift = std::countr_zero(unsorted_bits);
        unsorted_bits &= ~(static_cast<Key>(digits - 1) << shift);
        const auto digit_of = [=](Key key) { return (key >> shift) & (digits - 1); };

        // Each block counts its digits. A scan in digit-major order then tells it where to write each digit.
        for_ranges(n, block_rows, [&](std::size_t begin, std::size_t end) {
            std::vector<Index> counts(digits);
            for (std::size_t i = begin; i < end; ++i) ++counts[digit_of(keys[i])];
            for (std::size_t d = 0; d < digits; ++d) starts[d * blocks + begin / block_rows] = counts[d];
        });
        exclusive_scan(starts);
        for_ranges(n, block_rows, [&](std::size_t begin, std::size_t end) {
            std::vector<Index> cursors(digits);
            for (std::size_t d = 0; d < digits; ++d) cursors[d] = starts[d * blocks + begin / block_rows];
            for (std::size_t i = begin; i < end; ++i) {
                const Index to = cursors[digit_of(keys[i])]++;
                next_keys[to] = keys[i];
                next_values[to] = values[i];
            }
        });
        keys.swap(next_keys);
        values.swap(next_values);
    }
}

template void Cpu::sort_pairs(Array<std::uint32_t>&, Array<Index>&, int) const;
template void Cpu::sort_pairs(Array<std::uint64_t>&, Array<Index>&, int) const;

}  // namespace shoal
