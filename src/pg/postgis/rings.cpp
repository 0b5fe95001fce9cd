#include "pg/postgis/rings.hpp"

#include <algorithm>
#include <utility>

namespace shoal::pg {
namespace {

using geometry::PathRole;
using geometry::PathView;
using geometry::Point;

geometry::Rectangle box_around(const RingPoints& ring) {
    return PathView::of(ring, PathRole::shell).box();
}

}  // namespace

RingPoints points_of(const PathView& ring) {
    RingPoints points(ring.size);
    for (std::size_t i = 0; i < points.size(); ++i) points[i] = ring[i];
    return points;
}

Vector<PolygonPoints> polygons_of(const StoredGeometry& geometry) {
    Vector<PolygonPoints> polygons;
    for_each_ring(geometry, [&](const PathView& ring) {
        if (ring.role == PathRole::shell) polygons.emplace_back();
        if (ring.size > 0) polygons.back().push_back(points_of(ring));
    });
    return polygons;
}

double signed_area(std::span<const Point> ring) {
    double twice = 0;
    for (std::size_t i = 2; i < ring.size(); ++i) twice += cross(ring[i - 1] - ring[0], ring[i] - ring[0]);
    return twice / 2;
}

bool put_shell_first(PolygonPoints& polygon) {
    const auto largest = std::ranges::max_element(
        polygon, {}, [](const RingPoints& ring) { return std::abs(signed_area(ring)); });
    if (largest == polygon.begin()) return false;
    if (!box_around(*largest).covers(box_around(polygon.front()))) return false;
    std::swap(polygon.front(), *largest);
    return true;
}

Datum new_polygons(std::span<PolygonPoints> polygons, GeometryType type, int srid) {
    Vector<PathView> rings;
    for (PolygonPoints& polygon : polygons) {
        for (RingPoints& ring : polygon) {
            while (ring.size() < 4) ring.push_back(ring.front());
            if (ring.front() != ring.back()) ring.push_back(ring.front());
            rings.push_back(PathView::of(ring, &ring == polygon.data() ? PathRole::shell : PathRole::hole));
        }
    }
    return NewGeometry{type, rings, srid}.datum();
}

}  // namespace shoal::pg
