// Measures the pairs that passed a filter, bit for bit as Sketch::distance does.
#pragma once

#include <array>

#include "spatial/vectors/sketch.hpp"

namespace shoal::spatial {

struct QueuedPairs {
    static constexpr Index capacity = 8;

    std::array<Index, capacity> query_rows{};
    std::array<Index, capacity> index_rows{};
    std::array<double, capacity> sums{};

    // Sets the sums of all places, whether they are in use or not.
    void add_up(const Sketch& queries, const Sketch& index);
};

// A sum in the order of the elements waits for each addition, and the CPU has little else to do meanwhile. So
// there, pairs wait in a queue until eight sums can run side by side. The GPU measures a pair at once.
// take(slot, other, distance) is called for each pair, at the latest by flush().
template <class Take>
class PairQueue {
public:
    SHOAL_HD PairQueue(const Sketch& queries, const Sketch& index, Take take)
        : queries_(queries), index_(index), take_(take) {}

    SHOAL_HD void add(Index slot, Index other) {
#ifdef __CUDACC__
        take_(slot, other, queries_.distance(slot, index_, other));
#else
        slots_[size_] = slot;
        others_[size_] = other;
        pairs_.query_rows[size_] = queries_.rows[slot];
        pairs_.index_rows[size_] = index_.rows[other];
        if (++size_ == QueuedPairs::capacity) flush();
#endif
    }

    SHOAL_HD void flush() {
#ifndef __CUDACC__
        if (size_ == 0) return;
        count_work(size_);
        pairs_.add_up(queries_, index_);
        for (Index i = 0; i < size_; ++i)
            take_(slots_[i], others_[i],
                  distance_from_sum(index_.metric, pairs_.sums[i], queries_.row_of(slots_[i]),
                                    index_.row_of(others_[i])));
        size_ = 0;
#endif
    }

private:
    const Sketch& queries_;
    const Sketch& index_;
    Take take_;
#ifndef __CUDACC__
    QueuedPairs pairs_;
    std::array<Index, QueuedPairs::capacity> slots_{};
    std::array<Index, QueuedPairs::capacity> others_{};
    Index size_ = 0;
#endif
};

}  // namespace shoal::spatial
