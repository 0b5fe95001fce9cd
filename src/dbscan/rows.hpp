// The input in the device's memory, as loop bodies see it.
#pragma once

#include <cmath>

#include "core/algorithms.hpp"
#include "dbscan/dbscan.hpp"
#include "spatial/lanes.hpp"
#include "spatial/row_order.hpp"

namespace shoal::dbscan {

namespace lanes = spatial::lanes;
using spatial::isolated_last;
using spatial::RowOrder;

// From the product of two vectors and their squares.
SHOAL_HD inline double cosine_distance(double ab, double aa, double bb) {
    const double distance = 1 - ab / std::sqrt(aa * bb);
    const double raised = distance < 0 ? 0 : distance;
    return raised > 2 ? 2 : raised;
}

struct Coordinates {
    const double* doubles;  // null where the numbers are floats
    const float* floats;
    std::size_t dimensions;
    std::size_t rows;

    static Coordinates of(const Points& points, const double* doubles, const float* floats) {
        return {points.doubles.empty() ? nullptr : doubles, floats, points.dimensions, points.rows()};
    }

    SHOAL_HD double at(std::size_t row, std::size_t d) const {
        return doubles != nullptr ? doubles[row * dimensions + d] : floats[row * dimensions + d];
    }

    SHOAL_HD bool is_finite(std::size_t row) const {
        bool result = true;
        for (std::size_t d = 0; d < dimensions; ++d) result &= std::abs(at(row, d)) < infinity;
        return result;
    }

    SHOAL_HD double square(std::size_t row) const {
        double sum = 0;
        for (std::size_t d = 0; d < dimensions; ++d) sum += at(row, d) * at(row, d);
        return sum;
    }

    // Outside these lengths the cosine's own products overflow or underflow, and no bound on it holds.
    SHOAL_HD static bool is_tame(double square) { return square > 1e-150 && square < 1e150; }

    // The reduced distance that decides, for rows that are not isolated. Cosine needs each row's square().
    SHOAL_HD double distance(Metric metric, Index row, Index other, const double* squares) const {
        const double sum = doubles != nullptr ? sum_of_terms(metric, doubles, row, other)
                                              : sum_of_terms(metric, floats, row, other);
        if (metric != Metric::cosine) return sum;
        const double cosine = cosine_distance(sum, squares[row], squares[other]);
        return std::isnan(cosine) ? double{infinity} : cosine;
    }

    template <class T>
    SHOAL_HD double sum_of_terms(Metric metric, const T* values, Index row, Index other) const {
        const std::size_t n = dimensions;
        const T* a = values + row * n;
        const T* b = values + other * n;
        double sum = 0;
        if (metric == Metric::euclidean) {
            for (std::size_t d = 0; d < n; ++d) sum += (double{a[d]} - b[d]) * (double{a[d]} - b[d]);
        } else if (metric == Metric::manhattan) {
            for (std::size_t d = 0; d < n; ++d) sum += std::abs(double{a[d]} - b[d]);
        } else {
            for (std::size_t d = 0; d < n; ++d) sum += double{a[d]} * b[d];
        }
        return sum;
    }
};

// Weights are whole multiples of a unit, so their sum does not depend on the order. None is more than
// `enough`, the sum that makes a row core, which is below 2^61.
struct Weights {
    const double* values;  // by row; null where all are 1
    std::uint64_t enough;

    static constexpr double units_in_one = 1 << 30;

    static Weights of(const double* values, const Density& density) {
        const auto one = density.weights.empty() ? 1 : static_cast<std::uint64_t>(units_in_one);
        return {density.weights.empty() ? nullptr : values, density.min_points * one};
    }

    SHOAL_HD std::uint64_t operator[](Index row) const {
        if (values == nullptr) return 1;
        const double units = std::ceil(values[row] * units_in_one);
        return units < static_cast<double>(enough) ? static_cast<std::uint64_t>(units) : enough;
    }

    SHOAL_HD std::uint64_t add(std::uint64_t a, std::uint64_t b) const { return std::min(a + b, enough); }
};

// The times that are near one time.
struct Period {
    std::int64_t first;
    std::int64_t last;

    SHOAL_HD static Period around(std::int64_t time, std::int64_t eps) {
        using Limits = std::numeric_limits<std::int64_t>;
        return {std::max(time, Limits::min() + eps) - eps, std::min(time, Limits::max() - eps) + eps};
    }

    SHOAL_HD bool holds(std::int64_t time) const { return (first <= time) & (time <= last); }
};

}  // namespace shoal::dbscan
