// Points and vectors in host memory, as the input of an index.
//
// Searches compare *reduced* distances. These order pairs as the true distances do, but lack the last, costly
// step: the square root of a Euclidean distance.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/cpu.hpp"
#include "geometry/position.hpp"
#include "spatial/points/metric.hpp"

namespace shoal::spatial {

inline constexpr std::size_t max_dimensions = 16000;
// Points with more dimensions than this gain nothing from a tree, so all their pairs are compared.
inline constexpr int max_tree_dimensions = 6;

// Each row is `dimensions` consecutive numbers, none of them NaN. Only one of the two arrays is used.
// A row with an infinite number is *isolated*: it is near nothing but itself. So is a zero vector under
// cosine. Any other vector under cosine has been through moderate_length().
struct Points {
    std::size_t dimensions = 2;
    Metric metric = Metric::euclidean;
    std::span<const double> doubles{};
    std::span<const float> floats{};
    // If this is set, the rows are longitudes and latitudes in degrees, in `doubles`, and distances are
    // metres along the surface. The metric must then be Euclidean.
    std::optional<geometry::Spheroid> spheroid{};

    std::size_t rows() const { return (doubles.size() + floats.size()) / dimensions; }

    double true_distance(double reduced) const;

    // Returns the greatest reduced distance whose true distance is at most `radius`. Because of rounding,
    // that need not be the radius squared.
    double reduced_limit(double radius) const;
};

// Adds a number to the hash of a row. Both zeros hash alike.
SHOAL_HD inline std::uint64_t hash_with(std::uint64_t hash, double x) {
    hash ^= std::bit_cast<std::uint64_t>(x + 0.0);
    for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

// Scales a vector by a power of two if it is so long or short that the products in a cosine would overflow or
// underflow. That keeps its direction.
void moderate_length(std::span<double> vector);

// Returns three coordinates for each point on a spheroid, and none for other points. This always runs on the
// host, because a GPU's sine differs in its last bits.
Vector<double> earth_centred(Cpu& cpu, const Points& points);

}  // namespace shoal::spatial
