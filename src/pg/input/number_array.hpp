#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "pg/server/guard.hpp"

namespace shoal::pg {

// Returns true for smallint, integer, bigint, real, double precision and numeric.
bool is_number_type(Oid type);

// Converts a value of such a type. It calls the server only for numeric.
double number_of(Datum value, Oid type);

// Reads an array of any number type, or of a domain over one, with any lower bounds. It calls the server only
// to detoast, for numeric and for domains. So a real[] or float8[] that is not toasted can be read on any
// thread.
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

    // Writes size() values. T is double, float or std::int32_t, and the caller must make sure that they fit.
    template <class T>
    void copy_to(T* out, T null_value = {}) const;

    // Returns the elements in place. T must be the C type of element_type(), and no element may be NULL.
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
