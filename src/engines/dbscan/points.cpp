#include "engines/dbscan/methods.hpp"
#include "engines/dbscan/point_clusters.hpp"
#include "spatial/vectors/cpu_filter.hpp"

namespace shoal::dbscan {

namespace {

Vector<Label> cluster_few(Cpu& cpu, const Points& points, const Density& density) {
    const double limit = points.reduced_limit(density.eps);
    const spatial::LoadedPoints<Cpu> loaded(cpu, points);
    const spatial::Coordinates all = loaded.coordinates();
    std::array<double, few_rows> squared_lengths{};
    std::array<bool, few_rows> is_isolated{};
    for (std::size_t row = 0; row < all.rows; ++row) {
        if (is_angular(points.metric)) squared_lengths[row] = all.squared_length(row);
        is_isolated[row] = all.is_isolated(points.metric, row);
    }
    const auto row = [&](Index i) { return spatial::RowOf{all, i, squared_lengths.data()}; };
    const geometry::Geodesics geodesics(all.spheroid);
    const auto place = [&](Index i) { return std::array{all.at(i, 0), all.at(i, 1), all.at(i, 2)}; };
    return dbscan::cluster_few(all.rows, density, [&](Index i, Index j) {
        if (is_isolated[i] || is_isolated[j]) return false;
        return (points.spheroid ? geodesics.squared_length(place(i), place(j))
                                : reduced_distance(points.metric, row(i), row(j))) <= limit;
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

}  // namespace shoal::dbscan
