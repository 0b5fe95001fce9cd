#include "engines/changes/alignment/features.hpp"

#include <cmath>
#include <span>

namespace shoal::changes {
namespace {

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
        }
    }
    const Point mean{first.x / (3 * twice_area), first.y / (3 * twice_area)};
    const Point centroid = points[0] + (1 / scale) * mean;
    // Rounding can cancel the whole area of a needle.
    if (!(length(centroid) < 2 * geometry::max_coordinate)) return {points[0], size, 0, 0, 0};
    const auto central = [&](double sum, double product_of_means) {
        return static_cast<float>((sum / (12 * twice_area) - product_of_means) / (twice_area / 2));
    };
    return {centroid, size, central(xx, mean.x * mean.x), central(xy, mean.x * mean.y),
            central(yy, mean.y * mean.y)};
}

}  // namespace

Vector<Feature> describe_polygons(Cpu& cpu, const Layer& layer) {
    constexpr std::size_t points_per_range = 1 << 14;
    Vector<Feature> features(layer.rows());
    cpu.for_each(
        layer.rows(), [&](std::size_t row) { features[row] = describe(layer, layer.polygons[row]); },
        divide_up(points_per_range, layer.points.size() / (layer.rows() + 1) + 1));
    return features;
}

}  // namespace shoal::changes
