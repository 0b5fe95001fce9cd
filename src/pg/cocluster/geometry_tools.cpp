#include "pg/cocluster/geometry_tools.hpp"

#include <cmath>

#include "pg/server/datum.hpp"

extern "C" {
#include "executor/executor.h"
}

namespace shoal::pg {
namespace {

// PostGIS reports bad data as an internal error, and cannot know the row.
Datum call_on_row(PostgisFunction& function, std::initializer_list<Datum> arguments, std::string_view action,
                  GeometryTools::RowName row) {
    std::string cause = "PostGIS returned NULL";
    try {
        if (const NullableDatum result = function(arguments); !result.isnull) return result.value;
    } catch (const ServerError& error) {
        if (error.data->sqlerrcode != ERRCODE_INTERNAL_ERROR) throw;
        cause = error.data->message;
    }
    throw Error(sqlstate::data_exception, concat("could not ", action, " ", row(), ": ", cause));
}

NullableDatum field(Datum record, const char* name) {
    NullableDatum result{};
    server([&] {
        // Not DatumGetHeapTupleHeader: 15.20's headers make that a function, which 15.18's server lacks.
        auto* tuple = reinterpret_cast<HeapTupleHeader>(PG_DETOAST_DATUM(record));
        result.value = GetAttributeByName(tuple, name, &result.isnull);
    });
    return result;
}

}  // namespace

GeometryTools::GeometryTools()
    : curve_to_line_(postgis_, "st_curvetoline", {postgis_.geometry_type, FLOAT8OID, INT4OID, INT4OID}),
      force_sfs_(postgis_, "st_forcesfs", {postgis_.geometry_type}),
      transform_(postgis_, "st_transform", {postgis_.geometry_type, INT4OID}),
      from_text_(postgis_, "st_geomfromtext", {TEXTOID, INT4OID}),
      is_valid_detail_(postgis_, "st_isvaliddetail", {postgis_.geometry_type, INT4OID}),
      make_valid_(postgis_, "st_makevalid", {postgis_.geometry_type, TEXTOID}),
      collection_extract_(postgis_, "st_collectionextract", {postgis_.geometry_type, INT4OID}),
      unary_union_(postgis_, "st_unaryunion", {postgis_.geometry_type, FLOAT8OID}) {}

// The further arguments here and below are the functions' defaults.
Datum GeometryTools::flatten(Datum geometry, const Form& form, int srid, RowName row) {
    if (form.has_curves) {
        const Datum segments_per_quadrant = Float8GetDatum(32);
        geometry =
            call_on_row(curve_to_line_, {geometry, segments_per_quadrant, Int32GetDatum(0), Int32GetDatum(0)},
                        "stroke", row);
    }
    if (form.has_facets) geometry = call_on_row(force_sfs_, {geometry}, "convert", row);
    return form.srid == srid ? geometry
                             : call_on_row(transform_, {geometry, Int32GetDatum(srid)}, "project", row);
}

// Of two equal steps east, the second crosses.
bool GeometryTools::tears(const Form& form, int srid, RowName row) {
    const int y = form.crossing_latitude;
    const Datum text = text_datum(concat("LINESTRING(179.997 ", y, ",179.999 ", y, ",-179.999 ", y, ")"));
    const Datum steps = call_on_row(from_text_, {text, Int32GetDatum(form.srid)}, "project", row);
    const Datum projected = call_on_row(transform_, {steps, Int32GetDatum(srid)}, "project", row);
    const Vertices line = StoredGeometry(payload(projected)).vertices();
    const auto step = [&](std::size_t i) {
        return std::hypot(line.x(i + 1) - line.x(i), line.y(i + 1) - line.y(i));
    };
    return step(1) > 2 * step(0);
}

// ST_IsValid itself would raise a NOTICE for each invalid row.
std::optional<std::string> GeometryTools::fault_in(Datum geometry, RowName row) {
    const Datum detail = call_on_row(is_valid_detail_, {geometry, Int32GetDatum(0)}, "check", row);
    if (DatumGetBool(field(detail, "valid").value)) return std::nullopt;
    const NullableDatum reason = field(detail, "reason");
    return std::string(reason.isnull ? "no reason given" : text_view(reason.value));
}

Datum GeometryTools::repair(Datum geometry, RowName row) {
    return call_on_row(make_valid_, {geometry, text_datum("method=structure")}, "repair", row);
}

Datum GeometryTools::unite_polygons(Datum collection, RowName row) {
    constexpr std::string_view action = "unite the polygons in";
    constexpr int polygons = 3;
    constexpr double no_grid = -1;
    const Datum parts = call_on_row(collection_extract_, {collection, Int32GetDatum(polygons)}, action, row);
    return call_on_row(unary_union_, {parts, Float8GetDatum(no_grid)}, action, row);
}

}  // namespace shoal::pg
