#include "engines/changes/alignment/features.hpp"

#include <cmath>
#include <span>

#include "core/algorithms.hpp"

namespace shoal::changes {
namespace {

// Returns length^2 * (cos 4t, sin 4t), where t is the edge's angle.
Point fourfold(Point edge) {
    const auto square = [](Point z) { return Point{z.x * z.x - z.y * z.y, 2 * z.x * z.y}; };
    return (1 / (dot(edge, edge) + 1e-30)) * square(square(edge));
}

// Integrates over the triangles between the first vertex and each edge. Lengths are scaled to the polygon's
// size, because their fourth powers could overflow. The scale is a power of two, so it rounds nothing.
Feature describe(const Layer& layer, const cocluster::Polygon& polygon) {
    if (polygon.area == 0) return {};
    const Point* points = layer.points.data() + polygon.start.point;
    const double size = std::sqrt(polygon.area);
    const double scale = std::scalbn(1.0, -std::ilogb(size));
    double twice_area = 0;
    Point first{0, 0};
    double xx = 0;
    double xy = 0;
    double yy = 0;
    Point walls{0, 0};
    for (const auto& chunk : std::span(layer.chunks).subspan(polygon.start.chunk, polygon.chunks)) {
        for (Index i = chunk.first; i < chunk.last(); ++i) {
            const Point p = scale * (points[i] - points[0]);
            const Point q = scale * (points[i + 1] - points[0]);
            const Point sum = p + q;
            const double weight = cross(p, q);
            twice_area += weight;
            first = first + weight * sum;
            xx += weight * (sum.x * sum.x + p.x * p.x + q.x * q.x);
            xy += weight * (sum.x * sum.y + p.x * p.y + q.x * q.y);
            yy += weight * (sum.y * sum.y + p.y * p.y + q.y * q.y);
            walls = walls + fourfold(q - p);
        }
    }
    const Point mean{first.x / (3 * twice_area), first.y / (3 * twice_area)};
    const Point centroid = points[0] + (1 / scale) * mean;
    // Rounding can cancel the whole area of a needle.
    if (!(length(centroid) < 2 * geometry::max_coordinate)) return {points[0], size, 0, 0, 0, 0, 0};
    const auto central = [&](double sum, double product_of_means) {
        return static_cast<float>((sum / (12 * twice_area) - product_of_means) / (twice_area / 2));
    };
    const double norm = 1 / (1 + std::abs(walls.x) + std::abs(walls.y));
    return {centroid,
            size,
            central(xx, mean.x * mean.x),
            central(xy, mean.x * mean.y),
            central(yy, mean.y * mean.y),
            static_cast<float>(norm * walls.x),
            static_cast<float>(norm * walls.y)};
}

}  // namespace

Vector<Feature> describe_polygons(Cpu& cpu, const Layer& layer) {
    return tabulate<Feature>(
        cpu, layer.rows(), [&](std::size_t row) { return describe(layer, layer.polygons[row]); },
        layer.rows_per_range());
}

}  // namespace shoal::changes
