#pragma once

#include <algorithm>
#include <limits>

#include "core/portable.hpp"

namespace shoal::spatial {

// This is the k-distance of a row that has fewer than k rows to measure to.
inline constexpr double too_few_rows = std::numeric_limits<double>::quiet_NaN();

// A max-heap of the k least distances that a row has seen so far. The heaps of neighbouring rows are
// interleaved, `stride` apart, so that a warp reads them together.
struct NearestHeap {
    double* values;
    std::size_t stride;
    std::size_t k;

    SHOAL_HD void clear() const {
        for (std::size_t i = 0; i < k; ++i) values[i * stride] = infinity;
    }

    SHOAL_HD double farthest() const { return values[0]; }

    SHOAL_HD void offer(double distance) const {
        if (distance >= farthest()) return;
        std::size_t hole = 0;
        for (std::size_t child = 1; child < k; child = 2 * hole + 1) {
            if (child + 1 < k && values[(child + 1) * stride] > values[child * stride]) ++child;
            if (values[child * stride] <= distance) break;
            values[hole * stride] = values[child * stride];
            hole = child;
        }
        values[hole * stride] = distance;
    }
};

// Returns how many rows should search at a time, so that their heaps take bounded memory. The result is a
// multiple of `step`.
inline std::size_t rows_per_batch(std::size_t rows, std::size_t k, std::size_t step) {
    constexpr std::size_t heap_values = std::size_t{1} << 23;
    return step * divide_up(std::clamp<std::size_t>(heap_values / k, 1, rows), step);
}

}  // namespace shoal::spatial
