#include "pg/functions/cocluster/table_layers.hpp"

#include "pg/input/table_query.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

enum LeadingArgument : std::uint8_t { a, b, min_overlap, first_layer_argument };
enum LayerArgument : std::uint8_t { a_id, b_id, a_geom, b_geom, srid, on_invalid };

bool declares_curves(const TableColumn& geometry, const Postgis& postgis) {
    PostgisFunction type_of(postgis, "postgis_typmod_type", {INT4OID});
    const std::string_view type = text_view(type_of({Int32GetDatum(geometry.type_modifier)}).value);
    return type.starts_with("CurvePolygon") || type.starts_with("MultiSurface");
}

// Returns shoal_flatten(geom, srid, row_name) for a column of the table. An `srid` of 0 leaves each row in
// its own.
Expr* flatten_call(const Call& call, const LayerTable& layer, int srid) {
    const Oid type = layer.geometry.type;
    const Oid function =
        find_function(server([&] { return get_func_namespace(call.site().function()->fn_oid); }),
                      "shoal_flatten", {type, INT4OID, TEXTOID});
    if (function == InvalidOid)
        throw Error(sqlstate::internal_error,
                    "function shoal_flatten is not in the schema of " + call.name());
    const Datum before = text_datum(layer.key.name + " ");
    const Datum after = text_datum(" of " + layer.table.name());
    Expr* polygon = cast_to(layer.geometry.expression(), type);
    return server([&] {
        const auto text = [](Datum value) {
            return makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, value, false, false);
        };
        FuncExpr* row_name =
            makeFuncExpr(F_CONCAT, TEXTOID, list_of({text(before), layer.key.expression(), text(after)}),
                         InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
        Const* target = makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(srid), false, true);
        return node_cast<Expr>(makeFuncExpr(function, type, list_of({polygon, target, row_name}), InvalidOid,
                                            InvalidOid, COERCE_EXPLICIT_CALL));
    });
}

// Stroking and projecting a row cost far more than matching it, and PostGIS cannot run on threads. So where
// the column's type shows that they are needed, the query does them, with parallel workers if it gets any.
// `wanted` is the SRID to project to, or 0 if that is not yet known.
Expr* polygons_of(const Call& call, const LayerTable& layer, const Postgis& postgis, int wanted) {
    // A geography must be seen as it is, to find the edges that cross the antimeridian.
    const TableColumn& geometry = layer.geometry;
    if (geometry.type != postgis.geometry_type || geometry.type_modifier < 0) return geometry.expression();
    const int declared = postgis.declared_srid(geometry.type_modifier);
    const bool is_projected = wanted != 0 && declared != 0 && declared != wanted;
    if (!is_projected && !declares_curves(geometry, postgis)) return geometry.expression();
    return flatten_call(call, layer, wanted);
}

}  // namespace

// Strokes and projects a polygon inside the query that reads its table. What this cannot do, it leaves for
// the match to do or to refuse.
SHOAL_FUNCTION(shoal_flatten) {
    const Datum geometry = server([&] { return PointerGetDatum(PG_GETARG_VARLENA_P(0)); });
    const GeometryTraits traits = traits_of(geometry, false);
    if (!traits.has_vertices || traits.is_point_or_line()) return geometry;

    GeometryTools& tools = call_site_state(fcinfo, [] { return GeometryTools(); });
    const int srid = traits.srid == 0 || PG_GETARG_INT32(1) == 0 ? traits.srid : PG_GETARG_INT32(1);
    return tools.flatten(geometry, traits, srid, [&] { return std::string(text_view(PG_GETARG_DATUM(2))); });
}

MatchOptions read_match_options(Arguments layer_arguments, double min_overlap) {
    MatchOptions options{min_overlap, read_on_invalid(layer_arguments[on_invalid]), {}};
    if (!layer_arguments[srid].isnull) options.srid = read_count(layer_arguments[srid], "srid", 0);
    return options;
}

TableLayers read_layers(Call& call, Arguments arguments, Arguments layer_arguments, IdType id_type,
                        const MatchOptions& options) {
    const Postgis postgis;
    const LayerTable first(DatumGetObjectId(required(arguments[a], "a")), {"a_id", layer_arguments[a_id]},
                           {"a_geom", layer_arguments[a_geom]}, postgis);
    const LayerTable second(DatumGetObjectId(required(arguments[b], "b")), {"b_id", layer_arguments[b_id]},
                            {"b_geom", layer_arguments[b_geom]}, postgis);

    constexpr double stored_bytes_per_vertex = 24;
    const QueryEstimate of_a = estimate_query(first.table.oid());
    const QueryEstimate of_b = estimate_query(second.table.oid());
    call.expect(cocluster::estimate({.rows = of_a.rows + of_b.rows,
                                     .vertices = (of_a.bytes() + of_b.bytes()) / stored_bytes_per_vertex}),
                of_a.reading_seconds + of_b.reading_seconds);

    const int wanted_srid = options.srid.value_or(postgis.declared_srid(first.geometry.type_modifier));
    return {first.read(call, id_type, polygons_of(call, first, postgis, wanted_srid)),
            second.read(call, id_type, polygons_of(call, second, postgis, wanted_srid))};
}

MatchedTables::MatchedTables(Call& call, Arguments arguments, IdType id_type)
    : options(
          read_match_options(arguments.from(first_layer_argument), read_min_overlap(arguments[min_overlap]))),
      layers(read_layers(call, arguments, arguments.from(first_layer_argument), id_type, options)),
      matching(call, layers.a.geometries, layers.b.geometries, options) {
    matching.load_projecting();
}

double rows_of_larger_layer(FunctionRef<double(int)> table_rows) {
    const double a_rows = table_rows(a);
    return std::max(a_rows, table_rows(b));
}

}  // namespace shoal::pg
