// Writes geometries in version 2 of the format that StoredGeometry reads. Going through EWKB would cost more
// than an engine spends on a row.
#pragma once

#include <span>

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

// A geometry that is yet to be written. Its type is one from point to collection, and its paths are straight.
struct NewGeometry {
    GeometryType type;
    std::span<const geometry::PathView> paths;
    int srid;

    // This is safe on any thread, if `allocate` is.
    Datum datum(Allocate allocate = in_current_context) const;
};

Datum new_point(geometry::Point point, int srid, Allocate allocate = in_current_context);
Datum new_line(std::span<const geometry::Point> points, int srid, Allocate allocate = in_current_context);

}  // namespace shoal::pg
