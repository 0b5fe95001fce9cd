#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "pg/server/guard.hpp"

namespace shoal::pg {

// smallint, integer, bigint, real, double precision or numeric.
bool is_number_type(Oid type);

// A value of such a type. Only numeric calls the server.
double number_of(Datum value, Oid type);

// An array of any number type, or of a domain over one, with any lower bounds. It calls the server only to
// detoast, for numeric and for domains, so the real[] and float8[] of a table's Rows are safe on any thread.
class NumberArray {
public:
    // Throws SQLSTATE 42804 for other elements.
    explicit NumberArray(Datum array);

    Oid element_type() const { return element_type_; }
    std::span<const int> dimensions() const {
        return {ARR_DIMS(array_), static_cast<std::size_t>(ARR_NDIM(array_))};
    }
    std::size_t size() const { return size_; }

    // Positions count from 0, in row-major order.
    bool is_null(std::size_t position) const;
    std::optional<std::size_t> first_null() const;

    // Writes size() values. T is double, float or std::int32_t, and the caller sees to it that they fit.
    template <class T>
    void copy_to(T* out, T null_value = {}) const;

    // The elements in place, if T is element_type()'s own C type and none is NULL.
    template <class T>
    std::span<const T> view() const {
        return {reinterpret_cast<const T*>(ARR_DATA_PTR(array_)), size_};
    }

private:
    ArrayType* array_;
    Oid element_type_;
    std::size_t size_;
};

}  // namespace shoal::pg
