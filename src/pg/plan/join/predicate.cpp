#include "pg/plan/join/predicate.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "pg/server/call_site.hpp"
#include "pg/server/nodes.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "access/htup_details.h"
#include "utils/syscache.h"
}

namespace shoal::pg {
namespace {

using join::Predicate;

struct NamedPredicate {
    std::string_view name;
    Predicate predicate;
    bool takes_geography;
};

constexpr std::array<NamedPredicate, 6> predicates{{
    {"intersects", Predicate::intersects, true},
    {"dwithin", Predicate::dwithin, true},
    {"contains", Predicate::contains, false},
    {"within", Predicate::within, false},
    {"covers", Predicate::covers, false},
    {"coveredby", Predicate::covered_by, false},
}};

// Returns the name without its prefix. The support function tells whose function it is, in whichever schema.
std::string_view bare_name(Oid function) {
    const Oid support = get_func_support(function);
    const char* symbol = support != InvalidOid ? c_symbol_of(support) : nullptr;
    if (symbol == nullptr) return {};
    const auto after = [](std::string_view prefix, const char* name) {
        return name != nullptr && std::string_view(name).starts_with(prefix) ? name + prefix.size() : "";
    };
    if (symbol == std::string_view("shoal_predicate_support")) return after("st_gpu_", c_symbol_of(function));
    if (symbol == std::string_view("postgis_index_supportfn") && are_postgis_joins_enabled())
        return after("st_", get_func_name(function));
    return {};
}

bool takes_geography(const FuncExpr* call) {
    const Oid type = getBaseType(exprType(static_cast<Node*>(linitial(call->args))));
    HeapTuple entry = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    const bool is_geography =
        namestrcmp(&reinterpret_cast<Form_pg_type>(GETSTRUCT(entry))->typname, "geography") == 0;
    ReleaseSysCache(entry);
    return is_geography;
}

// The fourth argument of ST_DWithin for geography chooses between the spheroid and a sphere.
bool may_measure_on_sphere(const FuncExpr* call) {
    if (list_length(call->args) < 4) return false;
    const auto* use_spheroid = static_cast<const Const*>(lfourth(call->args));
    return !IsA(use_spheroid, Const) || use_spheroid->constisnull || !DatumGetBool(use_spheroid->constvalue);
}

}  // namespace

std::optional<PredicateCall> as_predicate_call(Expr* expression) {
    if (!IsA(expression, FuncExpr)) return std::nullopt;
    FuncExpr* call = castNode(FuncExpr, expression);
    const auto* named = std::ranges::find(predicates, bare_name(call->funcid), &NamedPredicate::name);
    if (named == predicates.end()) return std::nullopt;
    const bool is_geography = takes_geography(call);
    if (is_geography && (!named->takes_geography || may_measure_on_sphere(call))) return std::nullopt;
    return PredicateCall{call, named->predicate, is_geography};
}

}  // namespace shoal::pg
