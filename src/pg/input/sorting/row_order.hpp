// Sorts rows by several keys, in threads.
#pragma once

#include <span>

#include "pg/input/column_set.hpp"
#include "pg/input/sorting/sort_key.hpp"

namespace shoal::pg {

struct SortedRows {
    // Place i belongs to the row rows[i]. This is empty if the rows are in order as they stand.
    Vector<Index> rows;
    // These are the places, other than 0, at which the leading keys change.
    Vector<Index> group_starts;
};

// The sort is stable. Groups are made by the first `group_keys` keys.
SortedRows order_rows(const Call& call, const ColumnSet& columns, std::span<const SortKey> keys,
                      std::size_t group_keys);

}  // namespace shoal::pg
