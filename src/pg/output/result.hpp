// Hands the rows of a table function to the server.
#pragma once

#include "pg/output/column_reader.hpp"

namespace shoal::pg {

struct ResultTable {
    std::size_t rows = 0;
    std::vector<ResultColumn> columns;
};

// Stores the columns that the description has. Those without a bit in `columns` are NULL.
void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store,
                std::uint32_t columns = all_fields);

// Gives the table to the server as the result of a function that RETURNS TABLE.
Datum return_rows(FunctionCallInfo fcinfo, const ResultTable& table);

}  // namespace shoal::pg
