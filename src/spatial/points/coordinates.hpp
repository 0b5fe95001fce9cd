// Points in the device's memory, and the exact distances that decide every search.
#pragma once

#include <cassert>
#include <cmath>

#include "spatial/points/points.hpp"

namespace shoal::spatial {

// The arguments are the dot product of two vectors and their squared lengths.
SHOAL_HD inline double cosine_distance(double ab, double aa, double bb) {
    const double distance = 1 - ab / std::sqrt(aa * bb);
    const double raised = distance < 0 ? 0 : distance;
    return raised > 2 ? 2 : raised;
}

// A view of Points that loop bodies can capture. Points on a spheroid are Earth-centred here.
struct Coordinates {
    const double* doubles;  // This is null if the numbers are floats.
    const float* floats;
    std::size_t dimensions;
    std::size_t rows;
    geometry::Spheroid spheroid{};  // Only points on a spheroid use this.

    static Coordinates of(const Points& points, const double* doubles, const float* floats) {
        return {points.doubles.empty() ? nullptr : doubles, floats, points.spheroid ? 3 : points.dimensions,
                points.rows(), points.spheroid.value_or(geometry::Spheroid())};
    }

    SHOAL_HD double at(std::size_t row, std::size_t d) const {
        return doubles != nullptr ? doubles[row * dimensions + d] : floats[row * dimensions + d];
    }

    SHOAL_HD bool is_finite(std::size_t row) const {
        bool result = true;
        for (std::size_t d = 0; d < dimensions; ++d) result &= std::abs(at(row, d)) < infinity;
        return result;
    }

    SHOAL_HD double squared_length(std::size_t row) const {
        double sum = 0;
        for (std::size_t d = 0; d < dimensions; ++d) sum += at(row, d) * at(row, d);
        return sum;
    }

    SHOAL_HD bool is_isolated(Metric metric, std::size_t row) const {
        return !is_finite(row) || (is_angular(metric) && squared_length(row) == 0);
    }
};

// One row, as an argument of reduced_distance().
struct RowOf {
    const Coordinates& points;
    Index row;
    const double* squared_lengths;  // Only an angular metric reads this. It has one for each row.
};

// Adds up term(a[d], b[d]) in the order of the elements. `a` and `b` are rows of arrays on the device.
template <class T, class Term>
SHOAL_HD double sum_of_terms(const T* a, const T* b, std::size_t n, Term term) {
    double sum = 0;
    std::size_t d = 0;
#ifdef __CUDA_ARCH__
    // A search waits for its slowest thread, and that thread waits for memory. So it asks for a whole cache
    // line of each row at once, if the rows are aligned for wide loads.
    constexpr std::size_t length = 128 / sizeof(T);
    struct alignas(16) Line {
        T x[length];
    };
    for (; n * sizeof(T) % alignof(Line) == 0 && d + length <= n; d += length) {
        const Line of_a = *reinterpret_cast<const Line*>(a + d);
        const Line of_b = *reinterpret_cast<const Line*>(b + d);
#pragma unroll
        for (std::size_t i = 0; i < length; ++i) sum += term(of_a.x[i], of_b.x[i]);
    }
#endif
    for (; d < n; ++d) sum += term(a[d], b[d]);
    return sum;
}

// Returns add_up(term) for the function of two elements that the metric adds up.
template <class AddUp>
SHOAL_HD auto with_term(Metric metric, AddUp add_up) {
    switch (metric) {
        case Metric::euclidean:
            return add_up([](double x, double y) { return (x - y) * (x - y); });
        case Metric::manhattan:
            return add_up([](double x, double y) { return std::abs(x - y); });
        case Metric::cosine:
            return add_up([](double x, double y) { return x * y; });
    }
    __builtin_unreachable();
}

SHOAL_HD inline double distance_from_sum(Metric metric, double sum, RowOf a, RowOf b) {
    return is_angular(metric) ? cosine_distance(sum, a.squared_lengths[a.row], b.squared_lengths[b.row])
                              : sum;
}

// The rows are not isolated. They may come from two sets of points, if both hold doubles or both hold floats.
SHOAL_HD inline double reduced_distance(Metric metric, RowOf a, RowOf b) {
    assert(a.points.dimensions == b.points.dimensions);
    assert((a.points.doubles == nullptr) == (b.points.doubles == nullptr));
    const std::size_t n = a.points.dimensions;
    const double sum = with_term(metric, [&](auto term) {
        return a.points.doubles != nullptr
                   ? sum_of_terms(a.points.doubles + a.row * n, b.points.doubles + b.row * n, n, term)
                   : sum_of_terms(a.points.floats + a.row * n, b.points.floats + b.row * n, n, term);
    });
    return distance_from_sum(metric, sum, a, b);
}

}  // namespace shoal::spatial
