// How a function that reads tables is described, once, for both of its drivers: the plan node and the
// server's FunctionScan.
#pragma once

#include <optional>
#include <span>

#include "pg/input/table_rows.hpp"
#include "pg/output/result.hpp"
#include "pg/plan/registry.hpp"

namespace shoal::pg {

// The arguments of a table function. One that the catalog of an earlier release lacks is NULL.
class Arguments {
public:
    explicit Arguments(std::span<const NullableDatum> values) : values_(values) {}

    NullableDatum operator[](std::size_t i) const { return i < values_.size() ? values_[i] : null_datum; }
    Arguments from(std::size_t first) const { return Arguments(values_.subspan(first)); }

private:
    std::span<const NullableDatum> values_;
};

struct TableFunction {
    ResultTable (*solve)(Call& call, Arguments arguments, IdType id_type);
    // Estimates the rows of the result for the planner, from those of the table that an argument names.
    double (*estimate_rows)(FunctionRef<double(int argument)> table_rows);
    // If this is set, the estimate is multiplied by the integer argument at this position.
    std::optional<int> factor_argument{};
};

// A table function, or its twin for keys of any type.
struct TableVariant {
    const TableFunction* function;
    IdType id_type;

    ResultTable solve(const CallSite& site, Arguments arguments) const {
        Call call(site);
        return function->solve(call, arguments, id_type);
    }
};

}  // namespace shoal::pg

#define SHOAL_TABLE_VARIANT(symbol, description, id_type)                                                   \
    SHOAL_FUNCTION(symbol) {                                                                                \
        const Arguments arguments(std::span(fcinfo->args, PG_NARGS()));                                     \
        return return_rows(fcinfo,                                                                          \
                           TableVariant{&description, id_type}.solve(CallSite(fcinfo->flinfo), arguments)); \
    }                                                                                                       \
    static const Registered<TableVariant> registered_##symbol(#symbol, symbol, {&description, id_type})

// Defines the C symbols of a table function and of its twin, whose name ends in _text.
#define SHOAL_TABLE_FUNCTION(symbol, description)             \
    SHOAL_TABLE_VARIANT(symbol, description, IdType::bigint); \
    SHOAL_TABLE_VARIANT(symbol##_text, description, IdType::text)
