// The DBSCAN engine's public header: clusters, k-distances and neighbours, the same on either device.
//
// A request is plain data, and views arrays that the caller owns. solve() keeps no state between calls, so
// many requests can be solved at once, each with a Cpu of its own. docs/internals/architecture.md has the
// methods.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "core/dispatch.hpp"
#include "geometry/shapes.hpp"
#include "spatial/points/points.hpp"

namespace shoal::dbscan {

using geometry::Shapes;
using spatial::max_dimensions;
using spatial::Metric;
using spatial::metric_names;
using spatial::Points;

// This says which rows are neighbours, and which are core. Only `times` may be negative, and nothing is NaN.
struct Density {
    double eps = 0;
    Index min_points = 0;
    // There is a weight for each row, or none if all are 1.
    std::span<const double> weights{};
    // There is a time for each row, or none. Only shapes and Euclidean points of up to three dimensions take
    // them.
    std::span<const std::int64_t> times{};
    std::int64_t eps_time = 0;
};

// A row's cluster, and whether the row is core.
class Label {
public:
    Label() = default;
    SHOAL_HD Label(Index cluster, bool is_core) : bits_(cluster << 1 | (is_core ? 1U : 0U)) {}
    SHOAL_HD static Label noise() { return {no_index, false}; }

    SHOAL_HD bool is_noise() const { return bits_ == noise().bits_; }
    SHOAL_HD bool is_core() const { return (bits_ & 1U) != 0; }
    // Clusters count from 0, in the order of their first rows.
    SHOAL_HD Index cluster() const { return bits_ >> 1; }

    bool operator==(const Label&) const = default;

private:
    Index bits_;
};

// The distance between two shapes is the least between any of their points. A shape without vertices is
// near nothing but itself.
struct ClusterRequest {
    std::variant<Points, Shapes> rows;
    Density density;
};

struct ClusterResult {
    Vector<Label> labels;
};

Cost estimate(const ClusterRequest& request);
ClusterResult solve(Cpu& cpu, const ClusterRequest& request);
ClusterResult solve(Gpu& gpu, const ClusterRequest& request);

// Asks for each row's distance to its k-th nearest row. The row itself is the first, and k is 1 or more.
struct KDistanceRequest {
    Points points;
    Index k = 1;
};

struct KDistanceResult {
    // A distance is NaN if the row has fewer than k rows to measure to.
    Vector<double> distances;
};

Cost estimate(const KDistanceRequest& request);
KDistanceResult solve(Cpu& cpu, const KDistanceRequest& request);
KDistanceResult solve(Gpu& gpu, const KDistanceRequest& request);

// Asks for each query's k nearest rows within max_distance. Of equally near rows, the earlier comes first.
// Isolated rows and shapes without vertices have no neighbours, and are nobody's.
struct NeighbourRequest {
    std::variant<Points, Shapes> rows;
    // These are of the same kind as `rows`, with the same dimensions and type of number. Without them, each
    // row is a query and leaves itself out.
    std::optional<std::variant<Points, Shapes>> queries{};
    Index k = 1;
    double max_distance = infinity;
};

// The neighbours of query i lie from starts[i] up to starts[i + 1], with the nearest first.
struct NeighbourResult {
    Vector<std::uint64_t> starts;
    Vector<Index> rows;
    Vector<double> distances;
};

Cost estimate(const NeighbourRequest& request);
NeighbourResult solve(Cpu& cpu, const NeighbourRequest& request);
NeighbourResult solve(Gpu& gpu, const NeighbourRequest& request);

// HDBSCAN selects the clusters with the greatest total stability (excess of mass), or the smallest ones.
enum class Selection : std::uint8_t { excess_of_mass, leaf };
inline constexpr std::array<std::string_view, 2> selection_names{"eom", "leaf"};

struct HdbscanRequest {
    Points points;
    Index min_cluster_size = 2;  // This is 2 or more.
    Index min_points = 1;        // This is 1 or more, and counts the row itself.
    Selection selection = Selection::excess_of_mass;
    // Clusters that are less than this apart are selected as one.
    double eps = 0;
};

struct HdbscanResult {
    // Clusters count from 0, in the order of their first rows. Noise has no_index.
    Vector<Index> clusters;
    // A strength is from 0 to 1, and is 0 for noise.
    Vector<double> strengths;
};

Cost estimate(const HdbscanRequest& request);
HdbscanResult solve(Cpu& cpu, const HdbscanRequest& request);
HdbscanResult solve(Gpu& gpu, const HdbscanRequest& request);

// Estimates the clustering of points that have not been read yet.
struct PointsForecast {
    double rows = 0;
    double dimensions = 2;
    Metric metric = Metric::euclidean;
    bool is_on_spheroid = false;
};

Cost estimate(const PointsForecast& forecast);

}  // namespace shoal::dbscan
