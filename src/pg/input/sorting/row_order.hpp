// Sorts rows by several keys, in threads. The values of each key become integers that order in the same way.
#pragma once

#include <cstdint>
#include <span>

#include "pg/input/column.hpp"

namespace shoal::pg {

// One item of an ORDER BY or a PARTITION BY.
struct SortKey {
    std::size_t column;
    Oid type;
    Oid sort_operator;
    Oid collation;
    bool nulls_first;
};

// Returns a code for each row. Codes order as the key's operator orders the values, and are equal where the
// values are. The code of a NULL means nothing.
Vector<std::uint64_t> sort_codes(const Call& call, const Column& column, const SortKey& key);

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
