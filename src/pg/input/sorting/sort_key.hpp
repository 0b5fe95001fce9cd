// Turns the values of a sort key into integers that order in the same way, so that threads can sort them.
#pragma once

#include <cstdint>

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

}  // namespace shoal::pg
