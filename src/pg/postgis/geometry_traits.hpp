// What a geometry holds, which decides what must be done to it before its rings can be read.
#pragma once

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

struct GeometryTraits {
    int srid;
    GeometryType type = GeometryType::polygon;
    bool has_vertices : 1;  // If this is false, the SRID and the type do not matter.
    bool has_curves : 1;
    bool has_facets : 1;  // Facets are triangles and the faces of polyhedral surfaces.
    bool is_geography : 1;
    bool crosses_antimeridian : 1;  // Only a geography does.

    bool is_plain() const { return type == GeometryType::polygon || type == GeometryType::multi_polygon; }
    bool is_point_or_line() const;
};

// This is safe on any thread if the value is detoasted.
GeometryTraits traits_of(Datum value, bool is_geography);

}  // namespace shoal::pg
