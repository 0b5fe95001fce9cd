// The DBSCAN engine's public header. docs/internals/clusters.md has the methods.
//
// A request is plain data, and views arrays that the caller owns. solve() keeps no state between calls, so
// many requests can be solved at once, each with a Cpu of its own.
#pragma once

#include "spatial/search_cost.hpp"

namespace shoal::dbscan {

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

struct ClusterRequest {
    spatial::PointsOrShapes rows;
    Density density;
};

struct ClusterResult {
    Vector<Label> labels;
};

inline Cost estimate(const ClusterRequest& request) {
    return search_cost(request.rows);
}
ClusterResult solve(Cpu& cpu, const ClusterRequest& request);
ClusterResult solve(Gpu& gpu, const ClusterRequest& request);

}  // namespace shoal::dbscan
