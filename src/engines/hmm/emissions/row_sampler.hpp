#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "core/job.hpp"
#include "core/memory.hpp"

namespace shoal::hmm {

// Draws a column from any row of a matrix of probabilities, by a search in the row's cumulative sums.
class RowSampler {
public:
    RowSampler(const Job& job, const Vector<double>& matrix, std::size_t width)
        : cumulative_(matrix.size()), width_(width) {
        for (std::size_t first = 0; first < matrix.size(); first += width) {
            job.check_stop();
            std::partial_sum(&matrix[first], &matrix[first] + width, &cumulative_[first]);
        }
    }

    std::size_t draw(std::mt19937_64& random, std::size_t row) const {
        const double* begin = &cumulative_[row * width_];
        // The target is above 0 and at most the row's sum, so a probability of 0 is never drawn.
        const double target = static_cast<double>((random() >> 11U) + 1) * 0x1p-53 * begin[width_ - 1];
        return std::lower_bound(begin, begin + width_, target) - begin;
    }

private:
    Vector<double> cumulative_;
    std::size_t width_;
};

}  // namespace shoal::hmm
