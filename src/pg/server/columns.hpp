#pragma once

#include <array>
#include <initializer_list>

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// A value that may be given as a plain Datum.
struct Field : NullableDatum {
    Field(Datum value, bool is_null = false) : NullableDatum{value, is_null} {}
    Field(NullableDatum value) : NullableDatum(value) {}
};

// A row's values as the server's tuple routines take them.
struct Columns {
    static constexpr std::size_t capacity = 16;

    template <class Value>
    explicit Columns(std::initializer_list<Value> columns) {
        std::size_t i = 0;
        for (const NullableDatum& column : columns) {
            values.at(i) = column.value;
            nulls.at(i++) = column.isnull;
        }
    }

    std::array<Datum, capacity> values;
    std::array<bool, capacity> nulls;
};

}  // namespace shoal::pg
