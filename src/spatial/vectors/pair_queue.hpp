// Measures the pairs that passed a filter, bit for bit as Sketch::distance does.
#pragma once

#include <array>

#include "spatial/vectors/sketch.hpp"

namespace shoal::spatial {

// A sum in the order of the elements waits for each addition, and the CPU has little else to do meanwhile. So
// there, long vectors wait in a queue until eight sums can run side by side. The GPU measures a pair at once.
// take(slot, other, distance) is called for each pair, at the latest by flush().
template <class Take>
class PairQueue {
public:
    // NOLINTNEXTLINE(*-member-init): each pair is written before it is read.
    SHOAL_HD PairQueue(const Sketch& queries, const Sketch& index, Take take)
        : queries_(queries), index_(index), take_(take) {}

    SHOAL_HD void add(Index slot, Index other) {
#ifndef __CUDACC__
        if (index_.points.dimensions >= chunk) {
            slots_[size_] = slot;
            others_[size_] = other;
            if (++size_ == capacity) flush();
            return;
        }
#endif
        take_(slot, other, queries_.distance(slot, index_, other));
    }

    SHOAL_HD void flush() {
#ifndef __CUDACC__
        if (size_ == 0) return;
        count_work(size_);
        const Sums sums = with_term(index_.metric, [&](auto term) {
            return index_.points.doubles != nullptr
                       ? add_up(queries_.points.doubles, index_.points.doubles, term)
                       : add_up(queries_.points.floats, index_.points.floats, term);
        });
        for (Index i = 0; i < size_; ++i)
            take_(slots_[i], others_[i],
                  distance_from_sum(index_.metric, sums[i], queries_.row_of(slots_[i]),
                                    index_.row_of(others_[i])));
        size_ = 0;
#endif
    }

private:
    const Sketch& queries_;
    const Sketch& index_;
    Take take_;

#ifndef __CUDACC__
    static constexpr Index capacity = 8;
    static constexpr std::size_t chunk = 32;
    using Sums = std::array<double, capacity>;

    // The terms of a chunk of elements are made first, in loops that vectorise.
    template <class T, class Term>
    Sums add_up(const T* of_queries, const T* of_index, Term term) const {
        const std::size_t n = index_.points.dimensions;
        Sums sums{};
        std::array<std::array<double, chunk>, capacity> terms{};
        for (std::size_t first = 0; first < n; first += chunk) {
            const std::size_t length = std::min(chunk, n - first);
            for (Index i = 0; i < size_; ++i) {
                const T* a = of_queries + queries_.rows[slots_[i]] * n + first;
                const T* b = of_index + index_.rows[others_[i]] * n + first;
                for (std::size_t d = 0; d < length; ++d) terms[i][d] = term(a[d], b[d]);
            }
            for (std::size_t d = 0; d < length; ++d) {
                SHOAL_UNROLL
                for (Index i = 0; i < capacity; ++i) sums[i] += terms[i][d];
            }
        }
        return sums;
    }

    std::array<Index, capacity> slots_;
    std::array<Index, capacity> others_;
    Index size_ = 0;
#endif
};

}  // namespace shoal::spatial
