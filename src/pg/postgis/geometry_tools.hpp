#pragma once

#include <optional>
#include <span>
#include <string>

#include "geometry/point.hpp"
#include "pg/postgis/postgis.hpp"
#include "pg/postgis/rings.hpp"

namespace shoal::pg {

// Throws if either SRID is 0. The message reads "cannot project <what> from SRID <from> to <whose>SRID <to>".
void check_projectable(FunctionRef<std::string()> what, int from, int to, std::string_view whose = "");

// Brings coordinates from one SRID to another, through ST_Transform, whose errors pass through. Create this
// in a memory context that lasts as long as it does.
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

// What a geometry holds, which decides what must be done to it before its rings can be read.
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

// The work on single geometries that matching leaves to PostGIS. Results are in the current memory context.
// Create this object in a context that lasts as long as the object does.
class GeometryTools {
public:
    // Names the geometry's row in an error.
    using RowName = FunctionRef<std::string()>;

    GeometryTools();

    // Returns the geometry without curves or facets, and in this SRID. One that crosses the projection's seam
    // comes back as a collection of the pieces on both sides.
    Datum flatten(Datum geometry, const GeometryTraits& traits, int srid, RowName row);
    // Returns the reason why ST_IsValid is false, or nothing if it is true.
    std::optional<std::string> why_invalid(Datum geometry, RowName row);
    // The result is valid, but it may have no area.
    Datum repair(Datum geometry, RowName row);
    Datum unite_polygons(Datum collection, RowName row);
    // Moves what lies beyond 180 or -180 by 360 degrees. A geometry whose box is partly there must be valid.
    Datum wrap_longitudes(Datum geometry, const geometry::Rectangle& box, RowName row);

private:
    Datum project(Datum geometry, const GeometryTraits& traits, int srid, RowName row);
    void check_geos_can_repair(RowName row);

    Postgis postgis_;
    PostgisFunction curve_to_line_;
    PostgisFunction force_sfs_;
    Projector projector_;
    PostgisFunction is_valid_detail_;
    PostgisFunction geos_version_;
    PostgisFunction make_valid_;
    PostgisFunction collection_extract_;
    PostgisFunction unary_union_;
    PostgisFunction wrap_x_;
    SridCache srids_;
    // These are kept so that projecting a row need not allocate them.
    Vector<geometry::PathView> source_rings_;
    Vector<geometry::PathView> projected_rings_;
};

// The error for a geography whose edge across the antimeridian would be drawn across the whole map.
[[noreturn]] void reject_antimeridian(const std::string& row);

}  // namespace shoal::pg
