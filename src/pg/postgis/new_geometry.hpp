// Writes geometries in version 2 of the format that StoredGeometry reads. Going through EWKB would cost more
// than an engine spends on a row.
#pragma once

#include <span>

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// A geometry that is yet to be written. Its type is one from point to collection, and its paths are straight.
struct NewGeometry {
    GeometryType type;
    std::span<const geometry::PathView> paths;
    int srid;

    // These two are safe on any thread. The value has a varlena header, and `place` is aligned for that.
    std::size_t bytes() const;
    void write(std::byte* place) const;

    // Writes the value into the current memory context.
    Datum datum() const;
};

Datum new_point(geometry::Point point, int srid);
Datum new_line(std::span<const geometry::Point> points, int srid);

}  // namespace shoal::pg
