// A SELECT of some expressions from one relation, run as the caller would run it.
//
// The query is built as a tree and names its relation by OID. So no name is looked up again, and nothing
// depends on the search_path. Views, privileges, row security and other extensions' planners all apply as
// usual.
#pragma once

#include "pg/input/column_set.hpp"

namespace shoal::pg {

// Plans the query, which locks every relation that it would read, and returns the expected number of rows.
double estimate_table_rows(Oid relation);

// Returns the query, with its views and policies expanded. This calls the server without a guard.
Query* expanded_query(Oid relation);

// The expressions are built on TableColumn::expression(). The values come back detoasted, in any order.
// After an Error, the query has ended cleanly, so the caller may free memory and try again.
ColumnSet select_from(Call& call, Oid relation, List* expressions);

}  // namespace shoal::pg
