// A SELECT of some expressions from one relation, run as the caller would run it.
//
// The query is built as a tree and names its relation by OID. So no name is looked up again, and nothing
// depends on the search_path. Views, privileges, row security and other extensions' planners all apply as
// usual.
#pragma once

#include "pg/input/column.hpp"

namespace shoal::pg {

// Chooses some of a relation's rows.
struct RowFilter {
    Expr* where = nullptr;  // It may use only columns that are also selected.
    bool takes_one_row = false;
};

struct QueryEstimate {
    double rows;
    double cost;
    double bytes_per_row;  // This is the mean of the tables that the query reads, with their TOAST.
    double reading_seconds;

    double bytes() const { return rows * bytes_per_row; }
};

// Plans the query for one process, which locks every relation that it would read.
QueryEstimate estimate_query(Oid relation, const RowFilter& filter = {});
inline double estimate_table_rows(Oid relation) {
    return estimate_query(relation).rows;
}

// Returns the query, with its views and policies expanded. This calls the server without a guard.
Query* expanded_query(Oid relation);

// The expressions are built on TableColumn::expression(). The values come back detoasted, in any order.
// After an Error, the query has ended cleanly, so the caller may free memory and try again.
ColumnSet select_from(Call& call, Oid relation, List* expressions, const RowFilter& filter = {});

}  // namespace shoal::pg
