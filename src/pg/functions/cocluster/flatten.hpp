// shoal_flatten(geom, srid, row_name) strokes and projects a polygon inside the query that reads its table.
#pragma once

#include "pg/input/table.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

// Returns the call for a column of the table. An `srid` of 0 leaves each row in its own.
Expr* flatten_call(const Call& call, const Table& table, const TableColumn& key, const TableColumn& geometry,
                   int srid);

}  // namespace shoal::pg
