#include "pg/functions/points/vector_cast.hpp"

#include "pg/input/table.hpp"
#include "pg/server/array.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
}

namespace shoal::pg {

Expr* as_vector(Expr* value) {
    const Oid type = server([&] { return getBaseType(exprType(node_cast(value))); });
    const Oid element =
        server([&] { return type_is_array(type) ? getBaseType(get_element_type(type)) : type; });
    if (is_number_type(element)) return value;
    // Every string type has a cast to real[], through its text.
    if (server([&] { return TypeCategory(type); }) == TYPCATEGORY_STRING) {
        throw Error(sqlstate::datatype_mismatch,
                    concat("values of type ", type_name(type), " have no distance"),
                    "If the text holds an array or a geometry, cast it to real[] or geometry. For a table, "
                    "do that in a view.");
    }
    if (Expr* cast = try_cast_to(value, FLOAT4ARRAYOID)) return cast;
    throw Error(sqlstate::datatype_mismatch, concat("values of type ", type_name(type), " have no distance"),
                "Pass geometry, geography, numbers, arrays of numbers, or a type with a cast to real[].");
}

VectorCast::VectorCast(Oid type) : type_(type) {
    // This node is the executor's placeholder for a value that its caller supplies.
    Expr* value = server([&] {
        CaseTestExpr* placeholder = makeNode(CaseTestExpr);
        placeholder->typeId = type;
        placeholder->typeMod = -1;
        placeholder->collation = get_typcollation(type);
        return node_cast<Expr>(placeholder);
    });
    Expr* cast = as_vector(value);
    if (cast == value) return;
    type_ = FLOAT4ARRAYOID;
    server([&] {
        assign_expr_collations(nullptr, node_cast(cast));
        cast_ = ExecInitExpr(expression_planner(cast), nullptr);
        context_ = CreateStandaloneExprContext();
    });
}

Values VectorCast::apply(Values values, std::size_t rows, std::optional<Column>& results) const {
    if (cast_ == nullptr) return values;
    results.emplace(varlena_layout).reserve(rows);
    for_each_on_backend(0, rows, [&](std::size_t row) {
        NullableDatum result = values[row];
        context_->caseValue_datum = result.value;
        context_->caseValue_isNull = false;
        if (!result.isnull) server([&] { result.value = ExecEvalExpr(cast_, context_, &result.isnull); });
        results->push_back(result);
    });
    return results->values();
}

}  // namespace shoal::pg
