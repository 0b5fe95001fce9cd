// Results whose SQL values are made only when a row is asked for.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "pg/server/datum.hpp"

extern "C" {
#include "utils/tuplestore.h"
}

namespace shoal::pg {

// Returns the value in a row. It runs on the backend, and allocates in the current memory context.
using ResultColumn = std::function<NullableDatum(std::size_t row)>;

struct ResultTable {
    std::size_t rows = 0;
    std::vector<ResultColumn> columns;
};

void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store);

// Gives the table to the server as the result of a function that RETURNS TABLE.
Datum return_rows(FunctionCallInfo fcinfo, const ResultTable& table);

}  // namespace shoal::pg
