// The result of a function that RETURNS TABLE, which then returns Datum{0}. It takes the call site's
// fn_extra.
#pragma once

#include "pg/server/call.hpp"
#include "pg/server/row_builder.hpp"

namespace shoal::pg {

// Adds the row of that number to the builder. It must not call the server.
using AddRow = FunctionRef<void(std::size_t, RowBuilder&)>;

// In threads, if `seconds`, a forecast for one, makes them pay.
void return_rows(const Call& call, std::size_t rows, double seconds, AddRow add_row);

// For a function that runs no engine, and so makes no Call.
void return_rows(FunctionCallInfo fcinfo, std::size_t rows, AddRow add_row);

}  // namespace shoal::pg
