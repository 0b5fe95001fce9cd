#pragma once

#include <memory>

#include "pg/input/ids.hpp"
#include "pg/input/table.hpp"

namespace shoal::pg {

// A table's keys and detoasted values, in the order of the keys.
struct TableRows {
    std::shared_ptr<const Ids> ids;
    Column values;
};

// Reads the table as the caller, in the statement's snapshot. NULL and repeated keys are errors. The call
// counts the rows.
TableRows read_table(Call& call, const Table& table, const TableColumn& key, IdType id_type, Expr* value);

}  // namespace shoal::pg
