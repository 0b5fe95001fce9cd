#include "pg/postgis/postgis.hpp"

#include <numbers>

#include "pg/server/datum.hpp"

extern "C" {
#include "catalog/pg_extension.h"
#include "executor/spi.h"
}

namespace shoal::pg {
namespace {

Oid postgis_schema() {
    return server([] {
        ScanKeyData by_name;
        ScanKeyInit(&by_name, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
                    CStringGetDatum("postgis"));
        Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
        SysScanDesc scan = systable_beginscan(extensions, ExtensionNameIndexId, true, nullptr, 1, &by_name);
        HeapTuple found = systable_getnext(scan);
        if (found == nullptr) elog(ERROR, "extension \"postgis\" is not installed");
        const Oid schema = reinterpret_cast<Form_pg_extension>(GETSTRUCT(found))->extnamespace;
        systable_endscan(scan);
        table_close(extensions, AccessShareLock);
        return schema;
    });
}

Oid type_in(Oid schema, const char* name) {
    return server([&] {
        return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
                               ObjectIdGetDatum(schema));
    });
}

// A row of spatial_ref_sys. A text is empty if it is NULL or if there is no such row.
struct SridDefinition {
    const char* wkt = "";
    const char* proj = "";
};

// This reads the table directly, as the server reads a catalog, so that it needs no privilege.
SridDefinition definition_of(int srid) {
    const Oid schema = postgis_schema();
    return server([&] {
        Relation systems = table_open(get_relname_relid("spatial_ref_sys", schema), AccessShareLock);
        const auto column = [&](const char* name) { return get_attnum(RelationGetRelid(systems), name); };
        ScanKeyData by_srid;
        ScanKeyInit(&by_srid, column("srid"), BTEqualStrategyNumber, F_INT4EQ, Int32GetDatum(srid));
        // Listing the indexes also finds the primary key.
        list_free(RelationGetIndexList(systems));
        const Oid index = systems->rd_pkindex;
        SysScanDesc scan = systable_beginscan(systems, index, OidIsValid(index), nullptr, 1, &by_srid);
        SridDefinition definition;
        if (HeapTuple row = systable_getnext(scan)) {
            const auto text_of = [&](const char* name) {
                bool is_null = false;
                const Datum value = SPI_getbinval(row, RelationGetDescr(systems), column(name), &is_null);
                return is_null ? "" : TextDatumGetCString(value);
            };
            definition = {text_of("srtext"), text_of("proj4text")};
        }
        systable_endscan(scan);
        table_close(systems, AccessShareLock);
        return definition;
    });
}

}  // namespace

Oid find_function(Oid schema, const char* name, std::initializer_list<Oid> argument_types) {
    return server([&] {
        const oidvector* types =
            buildoidvector(argument_types.begin(), static_cast<int>(argument_types.size()));
        return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                               PointerGetDatum(types), ObjectIdGetDatum(schema));
    });
}

Postgis::Postgis()
    : schema(postgis_schema()),
      geometry_type(type_in(schema, "geometry")),
      geography_type(type_in(schema, "geography")) {}

int Postgis::declared_srid(int32 type_modifier) const {
    if (type_modifier < 0) return 0;
    PostgisFunction srid_of(*this, "postgis_typmod_srid", {INT4OID});
    return DatumGetInt32(srid_of({Int32GetDatum(type_modifier)}).value);
}

PostgisFunction::PostgisFunction(const Postgis& postgis, const char* name,
                                 std::initializer_list<Oid> argument_types) {
    const Oid function = find_function(postgis.schema, name, argument_types);
    if (function == InvalidOid) {
        throw Error(sqlstate::feature_not_supported,
                    concat("this PostGIS lacks a form of ", name, " that pg_shoal needs"),
                    "Upgrade PostGIS to 3.3 or later.");
    }
    server([&] { fmgr_info(function, &function_); });
}

NullableDatum PostgisFunction::operator()(std::initializer_list<Datum> arguments) {
    return server([&] {
        auto* call = static_cast<FunctionCallInfo>(palloc(SizeForFunctionCallInfo(arguments.size())));
        InitFunctionCallInfoData(*call, &function_, static_cast<short>(arguments.size()),
                                 DEFAULT_COLLATION_OID, nullptr, nullptr);
        for (std::size_t i = 0; i < arguments.size(); ++i) call->args[i] = {arguments.begin()[i], false};
        const Datum result = FunctionCallInvoke(call);
        // After a cancel or a timeout, GEOS gives up and PostGIS returns NULL or a wrong result.
        CHECK_FOR_INTERRUPTS();
        const bool is_null = call->isnull;
        pfree(call);
        return NullableDatum{result, is_null};
    });
}

bool is_longitude_latitude(int srid) {
    if (srid == 0 || srid == wgs_84) return srid == wgs_84;
    const SridDefinition definition = definition_of(srid);
    const std::string_view wkt = definition.wkt;
    const std::string_view proj = definition.proj;
    const auto has = [](std::string_view text, const char* part) { return text.find(part) != text.npos; };
    if (wkt.empty()) return has(proj, "+proj=longlat") || has(proj, "+proj=latlong");
    // Both versions of WKT name the geographic system that a projected system is based on.
    return (has(wkt, "GEOGCS[") || has(wkt, "GEOGCRS[")) && !has(wkt, "PROJCS[") && !has(wkt, "PROJCRS[");
}

std::string proj4_text_of(int srid) {
    return srid == 0 ? "" : definition_of(srid).proj;
}

// PostGIS takes the spheroid from PROJ's database and has no function that returns it. So this lets PostGIS
// measure a quarter of the equator and a quarter of a meridian, which determine it to 15 digits.
geometry::Spheroid spheroid_of(int srid) {
    if (srid == wgs_84) return {6378137, 1 / 298.257223563};
    const Postgis postgis;
    PostgisFunction from_text(postgis, "st_geogfromtext", {TEXTOID});
    PostgisFunction distance(postgis, "st_distance",
                             {postgis.geography_type, postgis.geography_type, BOOLOID});
    const auto point = [&](const char* coordinates) {
        return from_text({text_datum(concat("SRID=", srid, ";POINT(", coordinates, ")"))}).value;
    };
    const auto radius_towards = [&](const char* end) {
        const Datum quarter = distance({point("0 0"), point(end), BoolGetDatum(true)}).value;
        return DatumGetFloat8(quarter) / (std::numbers::pi / 2);
    };
    const double equatorial = radius_towards("90 0");
    const double meridional = radius_towards("0 90");

    // Helmert's series gives the meridian's mean radius from the third flattening, n. Iteration inverts it.
    double n = 0;
    for (int round = 0; round < 12; ++round) {
        const double n2 = n * n;
        n = equatorial / meridional * (1 + n2 / 4 + n2 * n2 / 64 + n2 * n2 * n2 / 256) - 1;
    }
    return {equatorial, 2 * n / (1 + n)};
}

}  // namespace shoal::pg
