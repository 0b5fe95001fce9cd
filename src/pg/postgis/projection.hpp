// Brings coordinates from one SRID to another, through ST_Transform.
#pragma once

#include <span>
#include <string>

#include "geometry/point.hpp"
#include "pg/postgis/postgis.hpp"

namespace shoal::pg {

// Throws if either SRID is 0. The message reads "cannot project <what> from SRID <from> to <whose>SRID <to>".
void check_projectable(FunctionRef<std::string()> what, int from, int to, std::string_view whose = "");

// Create this in a memory context that lasts as long as it does. PostGIS's errors pass through.
class Projector {
public:
    explicit Projector(const Postgis& postgis = {})
        : transform_(postgis, "st_transform", {postgis.geometry_type, INT4OID}) {}

    // The result is in the current memory context.
    Datum project(Datum geometry, int to) { return transform_({geometry, Int32GetDatum(to)}).value; }
    // Replaces each point by its image.
    void project(std::span<geometry::Point> points, int from, int to);

private:
    PostgisFunction transform_;
};

}  // namespace shoal::pg
