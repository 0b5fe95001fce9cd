#include <functional>

#include "dbscan/cpu_filter.hpp"
#include "dbscan/few_rows.hpp"
#include "dbscan/methods.hpp"
#include "dbscan/point_methods.hpp"

namespace shoal::dbscan {
namespace {

Vector<Label> cluster_few(const Points& points, double limit, const Density& density) {
    const auto all = Coordinates::of(points, points.doubles.data(), points.floats.data());
    std::array<double, few_rows> squares{};
    std::array<bool, few_rows> is_isolated{};
    for (std::size_t row = 0; row < all.rows; ++row) {
        squares[row] = points.metric == Metric::cosine ? all.square(row) : 1;
        is_isolated[row] = !all.is_finite(row) || squares[row] == 0;
    }
    return dbscan::cluster_few(all.rows, density, [&](Index i, Index j) {
        return !is_isolated[i] && !is_isolated[j] &&
               all.distance(points.metric, i, j, squares.data()) <= limit;
    });
}

}  // namespace

bool suits_tree(Cpu& cpu, const Points& points) {
    if (points.dimensions > max_tree_dimensions) return false;
    // No square of floats is too large or too small.
    if (points.metric != Metric::cosine || points.doubles.empty()) return true;
    const auto all = Coordinates::of(points, points.doubles.data(), nullptr);
    const auto has_bounds = [&](std::size_t row) {
        const double square = all.square(row);
        return Coordinates::is_tame(square) || square == 0 || !all.is_finite(row);
    };
    return cpu.reduce(all.rows, true, has_bounds, std::logical_and());
}

Vector<double> earth_centred(Cpu& cpu, const Points& points) {
    const std::span<const double> degrees = points.doubles;
    cpu.job().enter("placing points on the spheroid");
    Vector<double> positions(degrees.size() / 2 * 3);
    cpu.for_each(degrees.size() / 2, [&](std::size_t i) {
        std::ranges::copy(points.spheroid->earth_centred(degrees[2 * i], degrees[2 * i + 1]),
                          &positions[3 * i]);
    });
    return positions;
}

void to_true_distances(Cpu& cpu, const Points& points, Vector<double>& distances) {
    cpu.for_each(distances.size(), [&](std::size_t i) { distances[i] = points.true_distance(distances[i]); });
}

Vector<Label> cluster(Cpu& cpu, const Points& points, const Density& density) {
    if (points.rows() > few_rows) return cluster_points(cpu, points, density);
    const double limit = points.reduced_limit(density.eps);
    if (!points.spheroid) return cluster_few(points, limit, density);
    return cluster_few({3, Metric::euclidean, earth_centred(cpu, points)}, limit, density);
}

ClusterResult solve(Cpu& cpu, const ClusterRequest& request) {
    return cluster(cpu, request);
}

KDistanceResult solve(Cpu& cpu, const KDistanceRequest& request) {
    return {k_distances_of_points(cpu, request.points, request.k)};
}

}  // namespace shoal::dbscan
