// The rings of a geometry's polygons, for the steps that have to rearrange them.
#pragma once

#include <span>

#include "engines/cocluster/cocluster.hpp"
#include "pg/postgis/stored_geometry.hpp"

namespace shoal::pg {

// Visits the rings of every polygon, and ignores all other parts. This is safe on any thread.
void for_each_ring(const StoredGeometry& geometry, cocluster::RingVisitor visit);

// A copy of a polygon. The first ring is its shell.
using RingPoints = Vector<geometry::Point>;
using PolygonPoints = Vector<RingPoints>;

RingPoints points_of(const cocluster::Ring& ring);
Vector<PolygonPoints> polygons_of(const StoredGeometry& geometry);

// The result is positive for a ring that runs counterclockwise.
double signed_area(std::span<const geometry::Point> ring);

// If a later ring of the polygon goes around its first ring, this swaps the two and returns true.
bool put_shell_first(PolygonPoints& polygon);

// These return EWKB. `type` is multi_polygon or collection.
Vector<std::byte> ewkb_of_polygons(std::span<const PolygonPoints> polygons, GeometryType type, int srid);
Vector<std::byte> ewkb_of_points(std::span<const geometry::Point> points, int srid);

}  // namespace shoal::pg
