// Turns C++ values into the server's. The C++ type decides the SQL type:
//
//   bool                                    boolean
//   any integer                             int, bigint or timestamptz, as the catalog says
//   double                                  float8
//   a contiguous range of char              text, or any other type whose payload those bytes are
//   a sized range of bool, double, int32    boolean[], float8[], int[]
//   a sized range of int64                  bigint[]
//   Matrix                                  float8[][]
//   PointValue, LineValue                   geometry
//   Id, IdArray                             bigint and bigint[], or text and text[] in a _text twin
//   std::optional of any of these           the same, or NULL
//
// Nothing here needs the server, if `allocate` does not.
#pragma once

#include <algorithm>
#include <concepts>
#include <optional>
#include <ranges>

#include "pg/input/table_rows.hpp"
#include "pg/postgis/new_geometry.hpp"
#include "pg/server/array.hpp"

namespace shoal::pg {

// The numbers lie in row-major order.
struct Matrix {
    std::span<const double> numbers;
    std::size_t columns;
};

struct PointValue {
    geometry::Point point;
    int srid;
};

struct LineValue {
    std::span<const geometry::Point> points;
    int srid;
};

struct Id {
    const Ids& ids;
    std::size_t row;
};

// The rows are counted from `first`.
struct IdArray {
    const Ids& ids;
    std::span<const Index> rows;
    std::size_t first = 0;
};

// Returns NULL unless the condition holds. The value is computed in either case.
template <class T>
std::optional<T> only_if(bool condition, T value) {
    return condition ? std::optional<T>(std::move(value)) : std::nullopt;
}

inline std::optional<Index> unless_no_index(Index number) {
    return only_if(number != no_index, number);
}

// A Datum holds a narrower integer just as it holds a bigint of the same value.
template <std::integral T>
NullableDatum to_datum(T number, Allocate /*allocate*/) {
    return not_null(Int64GetDatum(static_cast<int64>(number)));
}

inline NullableDatum to_datum(double number, Allocate /*allocate*/) {
    return float8_value(number);
}

NullableDatum to_datum(std::string_view bytes, Allocate allocate);
NullableDatum to_datum(const Matrix& matrix, Allocate allocate);
NullableDatum to_datum(const PointValue& value, Allocate allocate);
NullableDatum to_datum(const LineValue& value, Allocate allocate);
NullableDatum to_datum(const Id& id, Allocate allocate);
NullableDatum to_datum(const IdArray& array, Allocate allocate);

template <std::ranges::sized_range Range>
    requires(!std::is_array_v<Range>)
NullableDatum to_datum(const Range& range, Allocate allocate) {
    using T = std::ranges::range_value_t<Range>;
    if constexpr (std::same_as<T, char>) {
        return to_datum(std::string_view(range.data(), range.size()), allocate);
    } else {
        static_assert(std::same_as<T, bool> || std::same_as<T, double> ||
                      (std::integral<T> && sizeof(T) >= 4));
        constexpr Oid element = std::same_as<T, bool>     ? BOOLOID
                                : std::same_as<T, double> ? FLOAT8OID
                                : sizeof(T) == 4          ? INT4OID
                                                          : INT8OID;
        ArrayType* array = allocate_array(element, sizeof(T), {std::ranges::size(range)}, allocate);
        std::ranges::copy(range, elements_of<T>(array));
        return not_null(PointerGetDatum(array));
    }
}

template <class T>
NullableDatum to_datum(const std::optional<T>& value, Allocate allocate) {
    return value ? to_datum(*value, allocate) : null_datum;
}

}  // namespace shoal::pg
