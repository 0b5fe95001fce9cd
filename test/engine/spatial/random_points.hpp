// Seeded points and vectors, and their distances straight from the definitions.
#pragma once

#include <algorithm>
#include <random>
#include <stdexcept>

#include "geometry/geodesic.hpp"
#include "spatial/points/points.hpp"

namespace shoal::test {

using spatial::Metric;
using spatial::Points;
using Random = std::mt19937_64;

inline double number_at(const Points& points, std::size_t row, std::size_t d) {
    const std::size_t at = row * points.dimensions + d;
    return points.doubles.empty() ? points.floats[at] : points.doubles[at];
}

// Returns NaN if either row is isolated.
inline double distance(const Points& points, std::size_t i, std::size_t j) {
    if (points.spheroid) {
        const auto place = [&](std::size_t row) {
            return points.spheroid->earth_centred(number_at(points, row, 0), number_at(points, row, 1));
        };
        return std::sqrt(geometry::Geodesics(*points.spheroid).squared_length(place(i), place(j)));
    }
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
            return std::clamp(1 - ab / std::sqrt(aa * bb), 0.0, 2.0);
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

// The first `clustered` rows take the topics in turn, and lie around their centres. The others are noise.
inline std::vector<float> topic_vectors(Random random, std::size_t rows, std::size_t dimensions,
                                        std::size_t topics, float spread, std::size_t clustered) {
    std::normal_distribution<float> normal;
    std::vector<float> centres(topics * dimensions);
    for (float& x : centres) x = normal(random);
    std::vector<float> values(rows * dimensions);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = i < clustered * dimensions ? centres[i % centres.size()] + spread * normal(random)
                                               : normal(random);
    return values;
}

inline std::vector<double> nearly_parallel(Random& random, std::size_t dimensions) {
    std::vector<double> values;
    for (int row = 0; row < 300; ++row) {
        const double length = one_of(random, {1.0, 3.0, -0.7, 1e-60, 1e60});
        for (std::size_t d = 0; d < dimensions; ++d) {
            values.push_back(length * (0.1 + static_cast<double>(d) + 3e-8 * (random() % 30)));
        }
    }
    return values;
}

// Makes longitudes and latitudes around a few places and their antipodes, with copies.
inline std::vector<double> places(Random& random, std::size_t rows) {
    std::uniform_real_distribution<double> share(-1, 1);
    const double spread = one_of(random, {1e-3, 0.5, 3.0, 90.0});
    const double latitude = one_of(random, {0.0, 45.0, 89.0});
    std::vector<double> degrees;
    for (std::size_t row = 0; row < rows; ++row) {
        const double side = random() % 3 == 0 ? -1 : 1;
        Random of_place(random() % 4 == 0 ? random() % 5 : random());
        degrees.push_back(90 * side + spread * share(of_place));
        degrees.push_back(std::clamp(latitude * side + spread * share(of_place), -90.0, 90.0));
    }
    return degrees;
}

struct RandomPoints {
    std::vector<double> doubles;
    std::vector<float> floats;
    Points points;
    double radius;

    RandomPoints(Random& random, std::size_t rows, std::size_t dimensions, Metric metric)
        : doubles(blobs(random, rows, dimensions)), points{dimensions, metric} {
        if (dimensions == 2 && metric == Metric::euclidean && random() % 3 == 0) {
            doubles = places(random, rows);
            points.spheroid = geometry::Spheroid();
        }
        if (points.spheroid || random() % 2 == 0) {
            points.doubles = doubles;
            for (std::size_t row = 0; is_angular(metric) && row < rows; ++row)
                spatial::moderate_length(std::span(doubles).subspan(row * dimensions, dimensions));
        } else {
            for (const double x : doubles) floats.push_back(std::abs(x) < 3.402e38 ? x : infinity);
            points.floats = floats;
        }
        // The radius is the distance of some pair, so that at least that pair ties.
        const auto k = one_of<Index>(random, {2, 4, 10, 40, 150});
        radius = rows > 0 ? k_distance(points, random() % rows, std::min<Index>(k, rows)) : 1;
        if (std::isnan(radius) || random() % 8 == 0) radius = one_of(random, {0.0, 1e300, infinity});
    }
};

inline std::size_t some_rows(Random& random, std::size_t most) {
    return random() % 4 == 0 ? one_of<std::size_t>(random, {0, 1, 2, 31, 32, 33, 128, 129}) : random() % most;
}

}  // namespace shoal::test
