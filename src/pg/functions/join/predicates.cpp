// The spatial predicates. Each passes its work on to its PostGIS namesake, both when it is called and when
// the planner asks about it. They differ from those only in that they invite ShoalJoin.
#include <string>

#include "core/portable.hpp"
#include "pg/postgis/postgis.hpp"
#include "pg/server/call_site.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/plancat.h"
#include "utils/selfuncs.h"
}

namespace shoal::pg {
namespace {

// The current memory context must outlive the result.
PostgisFunction namesake_of(Oid predicate) {
    const Postgis postgis;
    std::string name = server([&] { return c_symbol_of(predicate); });
    name.replace(0, std::string_view("st_gpu_").size(), "st_");
    Oid* types = nullptr;
    int count = 0;
    server([&] { get_func_signature(predicate, &types, &count); });
    const Oid type = types[0];
    if (count == 2) return {postgis, name.c_str(), {type, type}};
    if (type == postgis.geometry_type) return {postgis, name.c_str(), {type, type, FLOAT8OID}};
    return {postgis, name.c_str(), {type, type, FLOAT8OID, BOOLOID}};  // The last is use_spheroid.
}

Datum call_namesake(FunctionCallInfo fcinfo) {
    PostgisFunction& namesake = call_site_state(fcinfo, [&] {
        const ContextSwitch for_the_query(fcinfo->flinfo->fn_mcxt);
        return namesake_of(fcinfo->flinfo->fn_oid);
    });
    const Datum a = PG_GETARG_DATUM(0);
    const Datum b = PG_GETARG_DATUM(1);
    // The function for geometry reads no fourth argument.
    return returned(fcinfo, PG_NARGS() == 2 ? namesake({a, b})
                                            : namesake({a, b, PG_GETARG_DATUM(2), BoolGetDatum(true)}));
}

// Has the namesake's support function answer a request, which may be changed to that end.
template <class Request>
Datum ask_postgis(Request* request, Oid namesake) {
    request->funcid = namesake;
    return server([&] { return OidFunctionCall1(get_func_support(namesake), PointerGetDatum(request)); });
}

// PostGIS looks for the function's name and the number of its arguments in the call.
Node* as_call_of(Oid namesake, const Node* predicate_call) {
    return server([&] {
        auto* call = static_cast<FuncExpr*>(copyObjectImpl(predicate_call));
        call->funcid = namesake;
        if (get_func_nargs(namesake) > list_length(call->args))
            call->args = lappend(call->args, makeBoolConst(true, false));
        return node_cast(call);
    });
}

// PostGIS counts the pairs that share a cell of its histogram, or a thousandth of all pairs if it has none.
// For two large tables that is hundreds of times too many, since a row of the larger mostly meets one or two.
Selectivity most_selectivity(const SupportRequestSelectivity* request) {
    double least_rows = infinity;
    for (Node* argument : members<Node>(request->args)) {
        VariableStatData column;
        examine_variable(request->root, argument, 0, &column);
        least_rows = std::min(least_rows, column.rel != nullptr ? std::max(column.rel->tuples, 1.0) : 1);
        ReleaseVariableStats(column);
    }
    return 2 / least_rows;
}

}  // namespace

SHOAL_FUNCTION(st_gpu_intersects) {
    return call_namesake(fcinfo);
}

SHOAL_FUNCTION(st_gpu_dwithin) {
    return call_namesake(fcinfo);
}

SHOAL_FUNCTION(st_gpu_contains) {
    return call_namesake(fcinfo);
}

SHOAL_FUNCTION(st_gpu_within) {
    return call_namesake(fcinfo);
}

SHOAL_FUNCTION(st_gpu_covers) {
    return call_namesake(fcinfo);
}

SHOAL_FUNCTION(shoal_predicate_support) {
    auto* node = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
    if (IsA(node, SupportRequestIndexCondition)) {
        auto* request = castNode(SupportRequestIndexCondition, node);
        const Oid namesake = namesake_of(request->funcid).oid();
        request->node = as_call_of(namesake, request->node);
        return ask_postgis(request, namesake);
    }
    if (IsA(node, SupportRequestSelectivity)) {
        auto* request = castNode(SupportRequestSelectivity, node);
        const Datum answer = ask_postgis(request, namesake_of(request->funcid).oid());
        if (request->is_join && list_length(request->args) == 2)
            request->selectivity =
                std::min(request->selectivity, server([&] { return most_selectivity(request); }));
        return answer;
    }
    if (!IsA(node, SupportRequestCost)) return 0;
    auto* request = castNode(SupportRequestCost, node);
    const Oid namesake = namesake_of(request->funcid).oid();
    QualCost cost{};
    server([&] { add_function_cost(request->root, namesake, nullptr, &cost); });
    request->startup = cost.startup;
    request->per_tuple = cost.per_tuple;
    return PointerGetDatum(request);
}

}  // namespace shoal::pg
