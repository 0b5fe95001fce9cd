#include "pg/server/call_site.hpp"

#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "catalog/objectaccess.h"
#include "catalog/pg_language.h"
}

namespace shoal::pg {

List* CallSite::arguments() const {
    Node* call = function_->fn_expr;
    return IsA(call, WindowFunc) ? castNode(WindowFunc, call)->args : castNode(FuncExpr, call)->args;
}

Oid CallSite::argument_type(int position) const {
    return server([&] { return getBaseType(get_fn_expr_argtype(function_, position)); });
}

Oid CallSite::declared_type(int position) const {
    return server([&] {
        Oid* types = nullptr;
        int count = 0;
        get_func_signature(function_->fn_oid, &types, &count);
        return types[position];
    });
}

TupleDesc CallSite::result_record() const {
    const ContextSwitch for_the_query(context());
    return server([&] { return get_expr_result_tupdesc(function_->fn_expr, true); });
}

bool CallSite::wants(std::string_view field) const {
    TupleDesc record = server([&] { return get_expr_result_tupdesc(function_->fn_expr, true); });
    for (int i = 0; record != nullptr && i < record->natts; ++i) {
        if (field == NameStr(TupleDescAttr(record, i)->attname)) return (used_fields_ & field_bit(i)) != 0;
    }
    return false;
}

void check_execute_privilege(Oid function) {
    server([&] {
#if PG_VERSION_NUM >= 160000
        const AclResult result = object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE);
#else
        const AclResult result = pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
#endif
        if (result != ACLCHECK_OK) aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function));
        InvokeFunctionExecuteHook(function);
    });
}

const char* c_symbol_of(Oid function) {
    HeapTuple entry = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (entry == nullptr) return nullptr;
    const char* symbol = nullptr;
    if (reinterpret_cast<Form_pg_proc>(GETSTRUCT(entry))->prolang == ClanguageId) {
        bool is_null = false;
        symbol = TextDatumGetCString(SysCacheGetAttr(PROCOID, entry, Anum_pg_proc_prosrc, &is_null));
    }
    ReleaseSysCache(entry);
    return symbol;
}

}  // namespace shoal::pg
