// Makes PostGIS geometries in the current memory context, in version 2 of the format that StoredGeometry
// reads. Going through EWKB would cost more than matching a fix does.
#pragma once

#include <span>

#include "geometry/point.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

Datum new_point(geometry::Point point, int srid);
Datum new_line(std::span<const geometry::Point> points, int srid);

}  // namespace shoal::pg
