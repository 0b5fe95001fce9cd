// The rings of a geometry's polygons, for the steps that have to rearrange them.
#pragma once

#include <span>

#include "pg/postgis/new_geometry.hpp"

namespace shoal::pg {

// Visits the rings of every polygon, and ignores all other parts. This is safe on any thread.
template <class Visit>
void for_each_ring(const StoredGeometry& geometry, const Visit& visit) {
    geometry.for_each_path([&](const StoredPath& path) {
        if (path.type == GeometryType::polygon) visit(path);
    });
}

// A copy of a polygon. The first ring is its shell.
using RingPoints = Vector<geometry::Point>;
using PolygonPoints = Vector<RingPoints>;

RingPoints points_of(const geometry::PathView& ring);
Vector<PolygonPoints> polygons_of(const StoredGeometry& geometry);

// The result is positive for a ring that runs counterclockwise.
double signed_area(std::span<const geometry::Point> ring);

// If a later ring of the polygon goes around its first ring, this swaps the two and returns true.
bool put_shell_first(PolygonPoints& polygon);

// `type` is multi_polygon or collection. Rings are closed and filled up to four vertices, as GEOS needs.
Datum new_polygons(std::span<PolygonPoints> polygons, GeometryType type, int srid);

}  // namespace shoal::pg
