#include "engines/dbscan/few_rows.hpp"
#include "engines/dbscan/methods.hpp"
#include "engines/dbscan/point_methods.hpp"
#include "spatial/vectors/cpu_filter.hpp"

namespace shoal::dbscan {

namespace {

Vector<Label> cluster_few(Cpu& cpu, const Points& given, const Density& density) {
    const double limit = given.reduced_limit(density.eps);
    const spatial::CartesianPoints cartesian(cpu, given);
    const Points& points = cartesian.points();
    const auto all = spatial::Coordinates::of(points, points.doubles.data(), points.floats.data());
    std::array<double, few_rows> squared_lengths{};
    std::array<bool, few_rows> is_isolated{};
    for (std::size_t row = 0; row < all.rows; ++row) {
        if (is_angular(points.metric)) squared_lengths[row] = all.squared_length(row);
        is_isolated[row] = all.is_isolated(points.metric, row);
    }
    const auto row = [&](Index i) { return spatial::RowOf{all, i, squared_lengths.data()}; };
    return dbscan::cluster_few(all.rows, density, [&](Index i, Index j) {
        return !is_isolated[i] && !is_isolated[j] && reduced_distance(points.metric, row(i), row(j)) <= limit;
    });
}

}  // namespace

Vector<Label> cluster(Cpu& cpu, const Points& points, const Density& density) {
    return points.rows() <= few_rows ? cluster_few(cpu, points, density)
                                     : cluster_points(cpu, points, density);
}

ClusterResult solve(Cpu& cpu, const ClusterRequest& request) {
    return cluster(cpu, request);
}

KDistanceResult solve(Cpu& cpu, const KDistanceRequest& request) {
    return k_distances(cpu, request);
}

}  // namespace shoal::dbscan
