#include "pg/cocluster/source.hpp"

#include "pg/cocluster/geometry_tools.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

bool declares_curves(const Column& column, const Postgis& postgis) {
    PostgisFunction type_of(postgis, "postgis_typmod_type", {INT4OID});
    const std::string_view type = text_view(type_of({Int32GetDatum(column.type_modifier)}).value);
    return type.starts_with("CurvePolygon") || type.starts_with("MultiSurface");
}

}  // namespace

int Source::declared_srid(const Postgis& postgis) const {
    if (geometry.type_modifier < 0) return 0;
    PostgisFunction srid_of(postgis, "postgis_typmod_srid", {INT4OID});
    return DatumGetInt32(srid_of({Int32GetDatum(geometry.type_modifier)}).value);
}

ValueExpression Source::polygons(const Call& call, const Postgis& postgis, int srid) const {
    // A geography must be seen as it is, to find the edges that cross the antimeridian.
    const bool is_declared = geometry.type == postgis.geometry_type && geometry.type_modifier >= 0;
    const int declared = declared_srid(postgis);
    const bool is_projected = srid != 0 && declared != 0 && declared != srid;
    if (!is_declared || !(is_projected || declares_curves(geometry, postgis))) {
        return {geometry.sql(), postgis.geometry_type};
    }
    const auto literal = [](const std::string& text) {
        return server([&] { return quote_literal_cstr(text.c_str()); });
    };
    const char* type = server([&] { return format_type_be_qualified(postgis.geometry_type); });
    return {concat(call.sibling("shoal_flatten"), "(", geometry.sql(), "::", type, ", ", srid,
                   ", pg_catalog.concat(", literal(key.name + " "), ", ", key.sql(), ", ",
                   literal(" of " + table.name()), "))"),
            postgis.geometry_type};
}

// shoal_flatten(geom, srid, row_name). What it cannot do it leaves for the match to do, or to refuse.
SHOAL_FUNCTION(shoal_flatten) {
    const Datum geometry = server([&] { return PointerGetDatum(PG_GETARG_VARLENA_P(0)); });
    const GeometryTraits traits = traits_of(geometry, false);
    if (!traits.has_vertices || traits.is_point_or_line()) return geometry;

    MemoryContext row_context = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
    GeometryTools& tools = call_site_state(fcinfo, [] { return GeometryTools(); });
    MemoryContextSwitchTo(row_context);
    const int srid = traits.srid == 0 || PG_GETARG_INT32(1) == 0 ? traits.srid : PG_GETARG_INT32(1);
    return tools.flatten(geometry, traits, srid, [&] { return std::string(text_view(PG_GETARG_DATUM(2))); });
}

}  // namespace shoal::pg
