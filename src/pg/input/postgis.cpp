#include "pg/input/postgis.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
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

}  // namespace

Postgis::Postgis()
    : schema(postgis_schema()),
      geometry_type(type_in(schema, "geometry")),
      geography_type(type_in(schema, "geography")) {}

PostgisFunction::PostgisFunction(const Postgis& postgis, const char* name,
                                 std::initializer_list<Oid> argument_types) {
    const Oid function = server([&] {
        const oidvector* types =
            buildoidvector(argument_types.begin(), static_cast<int>(argument_types.size()));
        return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                               PointerGetDatum(types), ObjectIdGetDatum(postgis.schema));
    });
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
        const bool is_null = call->isnull;
        pfree(call);
        return NullableDatum{result, is_null};
    });
}

}  // namespace shoal::pg
