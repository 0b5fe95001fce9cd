// What a geometry holds, and so what must be done before its rings can be read.
#pragma once

#include "pg/input/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

struct Form {
    int srid;
    GeometryType type = GeometryType::polygon;
    bool has_vertices : 1;  // the SRID and the type of any other row do not matter
    bool has_curves : 1;
    bool has_facets : 1;  // triangles or polyhedral surfaces
    bool crosses_antimeridian : 1;
    std::int16_t crossing_latitude;

    bool is_plain() const { return type == GeometryType::polygon || type == GeometryType::multi_polygon; }
    bool is_point_or_line() const;
};

// For a detoasted value, this is safe on any thread.
Form form_of(Datum value, bool is_geography);

}  // namespace shoal::pg
