#include "pg/functions/cocluster/flatten.hpp"

#include "pg/postgis/geometry_tools.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {

Expr* flatten_call(const Call& call, const Table& table, const TableColumn& key, const TableColumn& geometry,
                   int srid) {
    const Datum before = text_datum(key.name + " ");
    const Datum after = text_datum(" of " + table.name());
    Expr* polygon = cast_to(geometry.expression(), geometry.type);
    return server([&] {
        const auto text = [](Datum value) {
            return makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, value, false, false);
        };
        const auto three = [](void* first, void* second, void* third) {
            return lappend(lappend(lappend(NIL, first), second), third);
        };
        FuncExpr* row_name =
            makeFuncExpr(F_CONCAT, TEXTOID, three(text(before), key.expression(), text(after)), InvalidOid,
                         InvalidOid, COERCE_EXPLICIT_CALL);
        Const* target = makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(srid), false, true);

        const std::array<Oid, 3> types{geometry.type, INT4OID, TEXTOID};
        const Oid schema = get_func_namespace(call.site().function()->fn_oid);
        const Oid function = GetSysCacheOid3(
            PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("shoal_flatten"),
            PointerGetDatum(buildoidvector(types.data(), types.size())), ObjectIdGetDatum(schema));
        if (function == InvalidOid)
            elog(ERROR, "function shoal_flatten is not in the schema of %s", call.name().c_str());
        return node_cast<Expr>(makeFuncExpr(function, geometry.type, three(polygon, target, row_name),
                                            InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
    });
}

// What this cannot do, it leaves for the match to do or to refuse.
SHOAL_FUNCTION(shoal_flatten) {
    const Datum geometry = server([&] { return PointerGetDatum(PG_GETARG_VARLENA_P(0)); });
    const GeometryTraits traits = traits_of(geometry, false);
    if (!traits.has_vertices || traits.is_point_or_line()) return geometry;

    GeometryTools& tools = call_site_state(fcinfo, [&] {
        const ContextSwitch for_the_query(fcinfo->flinfo->fn_mcxt);
        return GeometryTools();
    });
    const int srid = traits.srid == 0 || PG_GETARG_INT32(1) == 0 ? traits.srid : PG_GETARG_INT32(1);
    return tools.flatten(geometry, traits, srid, [&] { return std::string(text_view(PG_GETARG_DATUM(2))); });
}

}  // namespace shoal::pg
