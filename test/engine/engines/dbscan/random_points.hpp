// Seeded points and vectors, and their distances straight from the definitions.
#pragma once

#include <algorithm>
#include <random>

#include "engine/engines/dbscan/oracle.hpp"

namespace shoal::dbscan {

using Random = std::mt19937_64;

inline double number_at(const Points& points, std::size_t row, std::size_t d) {
    const std::size_t at = row * points.dimensions + d;
    return points.doubles.empty() ? points.floats[at] : points.doubles[at];
}

// Returns NaN if either row is isolated.
inline double distance(const Points& points, std::size_t i, std::size_t j) {
    double squares = 0;
    double absolutes = 0;
    double ab = 0;
    double aa = 0;
    double bb = 0;
    for (std::size_t d = 0; d < points.dimensions; ++d) {
        const double a = number_at(points, i, d);
        const double b = number_at(points, j, d);
        if (std::isinf(a) || std::isinf(b)) return NAN;
        squares += (a - b) * (a - b);
        absolutes += std::abs(a - b);
        ab += a * b;
        aa += a * a;
        bb += b * b;
    }
    switch (points.metric) {
        case Metric::euclidean:
            return std::sqrt(squares);
        case Metric::manhattan:
            return absolutes;
        case Metric::cosine: {
            if (aa == 0 || bb == 0) return NAN;
            const double cosine = 1 - ab / std::sqrt(aa * bb);
            return std::isnan(cosine) ? infinity : std::clamp(cosine, 0.0, 2.0);
        }
    }
    throw std::logic_error("the test has no definition of this metric");
}

// Tests take the metrics in turn, so a new one is tested without being named.
inline Metric metric_for(std::size_t seed) {
    return static_cast<Metric>(seed % spatial::metric_count);
}

inline double k_distance(const Points& points, std::size_t i, Index k) {
    std::vector<double> distances{0};
    for (std::size_t j = 0; j < points.rows(); ++j) {
        if (const double d = distance(points, i, j); j != i && !std::isnan(d)) distances.push_back(d);
    }
    if (distances.size() < k) return NAN;
    std::ranges::nth_element(distances, distances.begin() + k - 1);
    return distances[k - 1];
}

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
}

// Makes blobs of several widths, perhaps on a lattice so that distances tie, with duplicates and outliers.
inline std::vector<double> blobs(Random& random, std::size_t rows, std::size_t dimensions) {
    std::normal_distribution<double> normal;
    const std::size_t count = 1 + random() % 8;
    std::vector<double> centres(count * dimensions);
    for (double& x : centres) x = 20 * normal(random);
    const bool on_lattice = random() % 2 == 0;
    const double offset = one_of(random, {0.0, 0.0, 1000.0, -4e6});
    const double scale = one_of(random, {1.0, 1.0, 0.1, 0x1p20, 0x1p-30});
    const std::size_t repeats = one_of<std::size_t>(random, {0, 10, 80});

    std::vector<double> values(rows * dimensions);
    for (std::size_t i = 0; i < rows; ++i) {
        double* row = &values[i * dimensions];
        const std::size_t blob = random() % count;
        for (std::size_t d = 0; d < dimensions; ++d) {
            const double x = centres[blob * dimensions + d] + normal(random) * static_cast<double>(1 + blob);
            row[d] = ((on_lattice ? std::round(x) : x) + offset) * scale;
        }
        if (i > 0 && random() % 100 < repeats)
            std::copy_n(&values[random() % i * dimensions], dimensions, row);
    }
    for (std::size_t outliers = rows > 0 ? random() % 4 : 0; outliers > 0; --outliers) {
        double* row = &values[random() % rows * dimensions];
        if (random() % 3 == 0) std::fill_n(row, dimensions, 0);
        row[random() % dimensions] = one_of(random, {0.0, 1e-200, -3.4e38, 1e100, 1.7e308, -infinity});
    }
    return values;
}

struct Case {
    std::vector<double> doubles;
    std::vector<float> floats;
    std::vector<double> weights;
    std::vector<std::int64_t> times;
    Points points;
    Density density;

    Case(Random& random, std::size_t rows, std::size_t dimensions, Metric metric, bool is_timed = false)
        : doubles(blobs(random, rows, dimensions)), points{dimensions, metric} {
        if (random() % 2 == 0) {
            points.doubles = doubles;
        } else {
            for (const double x : doubles) floats.push_back(std::abs(x) < 3.402e38 ? x : infinity);
            points.floats = floats;
        }
        density.min_points = one_of<Index>(random, {0, 1, 2, 3, 5, 5, 10, 10, 40, 150});
        // eps is the distance of some pair, so that at least that pair ties.
        const auto k = one_of<Index>(random, {2, 4, 10, 40, 150});
        density.eps = rows > 0 ? k_distance(points, random() % rows, std::min<Index>(k, rows)) : 1;
        if (std::isnan(density.eps) || random() % 8 == 0)
            density.eps = one_of(random, {0.0, 1e300, infinity});
        if (random() % 3 == 0) {
            for (std::size_t i = 0; i < rows; ++i) {
                weights.push_back(random() % 200 == 0 ? infinity
                                                      : one_of(random, {0.0, 1e-30, 0.1, 1.0, 2.5}));
            }
            density.weights = weights;
        }
        if (is_timed) {
            const auto start = one_of<std::int64_t>(random, {0, -5000, INT64_MIN, INT64_MAX - 1000});
            for (std::size_t i = 0; i < rows; ++i)
                times.push_back(start + static_cast<int>(random() % 100) * 10);
            density.times = times;
            density.eps_time = one_of<std::int64_t>(random, {0, 10, 100, 400, INT64_MAX});
        }
    }
};

inline std::size_t some_rows(Random& random, std::size_t most) {
    return random() % 4 == 0 ? one_of<std::size_t>(random, {0, 1, 2, 31, 32, 33, 128, 129}) : random() % most;
}

}  // namespace shoal::dbscan
