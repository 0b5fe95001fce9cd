#pragma once

#include <optional>

#include "engines/join/join.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// A call of a predicate that the engine knows. The predicate reads "first argument, predicate, second
// argument".
struct PredicateCall {
    FuncExpr* call;
    join::Predicate predicate;
    bool is_geography;
};

// Recognises pg_shoal's predicates, and PostGIS's if shoal.postgis_joins is on. This calls the server without
// a guard.
std::optional<PredicateCall> as_predicate_call(Expr* expression);

}  // namespace shoal::pg
