#include "pg/postgis/geometry_tools.hpp"

#include <charconv>
#include <cmath>
#include <utility>

#include "pg/postgis/new_geometry.hpp"
#include "pg/postgis/seams.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

// PostGIS reports bad data as an internal error. This raises a data exception that names the row instead.
template <class Step>
auto on_row(std::string_view action, GeometryTools::RowName row, const Step& step) {
    try {
        return step();
    } catch (const ServerError& error) {
        if (error.data->sqlerrcode != ERRCODE_INTERNAL_ERROR) throw;
        // PostGIS also reports it as an internal error when a cancel or a timeout has interrupted GEOS.
        check_for_interrupts();
        throw Error(sqlstate::data_exception,
                    concat("could not ", action, " ", row(), ": ", error.data->message));
    }
}

Datum call_on_row(PostgisFunction& function, std::initializer_list<Datum> arguments, std::string_view action,
                  GeometryTools::RowName row) {
    const NullableDatum result = on_row(action, row, [&] { return function(arguments); });
    if (!result.isnull) return result.value;
    throw Error(sqlstate::data_exception,
                concat("could not ", action, " ", row(), ": PostGIS returned NULL"));
}

NullableDatum field(Datum record, const char* name) {
    NullableDatum result{};
    server([&] {
        // In 15.20's headers DatumGetHeapTupleHeader calls a function that the 15.18 server lacks.
        auto* tuple = reinterpret_cast<HeapTupleHeader>(PG_DETOAST_DATUM(record));
        result.value = GetAttributeByName(tuple, name, &result.isnull);
    });
    return result;
}

void list_rings(Datum geometry, Vector<geometry::PathView>& rings) {
    rings.clear();
    for_each_ring(StoredGeometry(payload(geometry)),
                  [&](const geometry::PathView& ring) { rings.push_back(ring); });
}

bool crosses_antimeridian(const geometry::PathView& ring) {
    for (std::size_t i = 1; i < ring.size; ++i) {
        if (wraps_around(ring[i - 1], ring[i])) return true;
    }
    return false;
}

}  // namespace

bool GeometryTraits::is_point_or_line() const {
    using enum GeometryType;
    constexpr std::array types{point,           line_string,    multi_point, multi_line_string,
                               circular_string, compound_curve, multi_curve};
    return std::ranges::find(types, type) != types.end();
}

GeometryTraits traits_of(Datum value, bool is_geography) {
    const StoredGeometry geometry(payload(value));
    GeometryTraits traits{};
    traits.srid = geometry.srid();
    traits.type = geometry.type();
    traits.is_geography = is_geography;
    const TypeSet types = geometry.for_each_path([&](const StoredPath& path) {
        traits.has_vertices |= path.size > 0;
        traits.crosses_antimeridian |=
            is_geography && path.type == GeometryType::polygon && crosses_antimeridian(path);
    });
    traits.has_curves = types.has_curves();
    traits.has_facets = types.has_facets();
    return traits;
}

void reject_antimeridian(const std::string& row) {
    throw Error(sqlstate::invalid_parameter_value, concat(row, " crosses the antimeridian"),
                "Set srid to a projection that is continuous there, such as 3832 or 8859 for the Pacific.");
}

GeometryTools::GeometryTools()
    : curve_to_line_(postgis_, "st_curvetoline", {postgis_.geometry_type, FLOAT8OID, INT4OID, INT4OID}),
      force_sfs_(postgis_, "st_forcesfs", {postgis_.geometry_type}),
      projector_(postgis_),
      is_valid_detail_(postgis_, "st_isvaliddetail", {postgis_.geometry_type, INT4OID}),
      geos_version_(postgis_, "postgis_geos_version", {}),
      make_valid_(postgis_, "st_makevalid", {postgis_.geometry_type, TEXTOID}),
      collection_extract_(postgis_, "st_collectionextract", {postgis_.geometry_type, INT4OID}),
      unary_union_(postgis_, "st_unaryunion", {postgis_.geometry_type, FLOAT8OID}),
      wrap_x_(postgis_, "st_wrapx", {postgis_.geometry_type, FLOAT8OID, FLOAT8OID}) {}

// Arguments that are not explained, here and below, have the values that are their defaults in SQL.
Datum GeometryTools::flatten(Datum geometry, const GeometryTraits& traits, int srid, RowName row) {
    if (traits.has_curves) {
        const Datum segments_per_quadrant = Float8GetDatum(32);
        geometry =
            call_on_row(curve_to_line_, {geometry, segments_per_quadrant, Int32GetDatum(0), Int32GetDatum(0)},
                        "stroke", row);
    }
    if (traits.has_facets) geometry = call_on_row(force_sfs_, {geometry}, "convert", row);
    return traits.srid == srid ? geometry : project(geometry, traits, srid, row);
}

Datum GeometryTools::project(Datum geometry, const GeometryTraits& traits, int srid, RowName row) {
    const Datum projected = on_row("project", row, [&] { return projector_.project(geometry, srid); });
    const auto project_points = [&](std::span<geometry::Point> points) {
        on_row("project", row, [&] { projector_.project(points, traits.srid, srid); });
    };
    list_rings(geometry, source_rings_);
    list_rings(projected, projected_rings_);
    const auto crossings = find_seam_crossings(source_rings_, projected_rings_,
                                               {.project = project_points,
                                                .is_from_degrees = srids_.is_in_degrees(traits.srid),
                                                .is_to_degrees = srids_.is_in_degrees(srid),
                                                .is_from_geography = traits.is_geography});
    if (crossings && crossings->empty()) return projected;
    if (traits.crosses_antimeridian) reject_antimeridian(row());
    auto pieces = crossings ? cut_at_seam(source_rings_, projected_rings_, *crossings) : std::nullopt;
    if (!pieces) {
        throw Error(
            sqlstate::invalid_parameter_value,
            concat(row(), " crosses the seam of SRID ", srid, ", and cannot be cut there"),
            "Set srid to a projection that is continuous across this polygon, or leave the polygon out.");
    }
    // The pieces may share edges, which a multipolygon does not allow.
    return new_polygons(*pieces, GeometryType::collection, srid);
}

// ST_IsValid itself would raise a NOTICE for each invalid row.
std::optional<std::string> GeometryTools::why_invalid(Datum geometry, RowName row) {
    const Datum detail = call_on_row(is_valid_detail_, {geometry, Int32GetDatum(0)}, "check", row);
    if (DatumGetBool(field(detail, "valid").value)) return std::nullopt;
    const NullableDatum reason = field(detail, "reason");
    return std::string(reason.isnull ? "no reason given" : text_view(reason.value));
}

// With an older GEOS, PostGIS ignores method=structure, and then takes overlaps for holes.
void GeometryTools::check_geos_can_repair(RowName row) {
    const std::string version(text_view(call_on_row(geos_version_, {}, "repair", row)));
    int major = 0;
    int minor = 0;
    const char* end = version.data() + version.size();
    if (const char* dot = std::from_chars(version.data(), end, major).ptr; dot != end)
        std::from_chars(dot + 1, end, minor);
    if (std::pair(major, minor) >= std::pair(3, 10)) return;
    throw Error(sqlstate::feature_not_supported,
                concat("repairing ", row(), " needs GEOS 3.10 or later, but PostGIS uses GEOS ", version),
                "Upgrade GEOS, or set on_invalid to 'skip'.");
}

Datum GeometryTools::repair(Datum geometry, RowName row) {
    constexpr std::string_view action = "repair";
    check_geos_can_repair(row);

    // ST_MakeValid would subtract a shell that is listed as a hole, and leave nothing.
    const StoredGeometry stored(payload(geometry));
    Vector<PolygonPoints> polygons = polygons_of(stored);
    bool is_reordered = false;
    for (PolygonPoints& polygon : polygons) is_reordered |= put_shell_first(polygon);
    if (is_reordered) geometry = new_polygons(polygons, GeometryType::multi_polygon, stored.srid());

    // Rounding can leave a fault in the result, which another round removes.
    constexpr int most_rounds = 4;
    for (int round = 1;; ++round) {
        geometry = call_on_row(make_valid_, {geometry, text_datum("method=structure")}, action, row);
        const auto reason = why_invalid(geometry, row);
        if (!reason) return geometry;
        if (round < most_rounds) continue;
        throw Error(sqlstate::data_exception,
                    concat("could not repair ", row(), ": the result of ST_MakeValid is not valid"),
                    "Correct the polygon, or set on_invalid to 'skip'.",
                    concat("PostGIS reports: ", *reason, "."));
    }
}

Datum GeometryTools::unite_polygons(Datum collection, RowName row) {
    constexpr std::string_view action = "unite the polygons in";
    constexpr int polygons = 3;
    constexpr double no_grid = -1;
    const Datum parts = call_on_row(collection_extract_, {collection, Int32GetDatum(polygons)}, action, row);
    return call_on_row(unary_union_, {parts, Float8GetDatum(no_grid)}, action, row);
}

Datum GeometryTools::wrap_longitudes(Datum geometry, const geometry::Rectangle& box, RowName row) {
    for (const double limit : {180.0, -180.0}) {
        if (limit > 0 ? box.high[0] <= limit : box.low[0] >= limit) continue;
        geometry = call_on_row(wrap_x_, {geometry, Float8GetDatum(limit), Float8GetDatum(-2 * limit)},
                               "wrap the longitudes of", row);
        // Parts that were at both ends of the map may now share an edge.
        if (box.low[0] < limit && limit < box.high[0]) geometry = unite_polygons(geometry, row);
    }
    return geometry;
}

void check_projectable(FunctionRef<std::string()> what, int from, int to, std::string_view whose) {
    if (from != 0 && to != 0) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat("cannot project ", what(), " from SRID ", from, " to ", whose, "SRID ", to),
                "SRID 0 is no known coordinate system. Declare the true one with ST_SetSRID or "
                "UpdateGeometrySRID.");
}

// Many points go to PostGIS as one line, because a call costs more than a point.
void Projector::project(std::span<geometry::Point> points, int from, int to) {
    constexpr std::size_t batch = 1 << 14;
    for_each_on_backend(0, divide_up(points.size(), batch), [&](std::size_t b) {
        const auto part = points.subspan(b * batch, std::min(batch, points.size() - b * batch));
        const geometry::PathView images = StoredGeometry(payload(project(new_line(part, from), to))).path();
        for (std::size_t i = 0; i < part.size(); ++i) part[i] = images[i];
    });
}

}  // namespace shoal::pg
