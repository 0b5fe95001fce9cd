// Reading and making the server's arrays.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "pg/server/datum.hpp"
#include "pg/server/guard.hpp"

namespace shoal::pg {

// Detoasts an array. For one that is not toasted, this is safe on any thread.
ArrayType* array_of(Datum array);
std::size_t size_of(ArrayType* array);

// Calls visit(position, element) for each element. Positions count from 0, in row-major order.
void for_elements(ArrayType* array, FunctionRef<void(std::size_t, NullableDatum)> visit);

// Throws if the array has more than one dimension.
void require_list(ArrayType* array, std::string_view name);

// Allocates an array and fills in its header. If there is a null bitmap, it marks every element as NULL.
ArrayType* start_array(Oid element_type, std::span<const std::size_t> dimensions, std::size_t elements,
                       std::size_t data_bytes, bool has_nulls, Allocate allocate);

// The functions below make an array. One that is too large for a value is refused with SQLSTATE 54000, and
// one without elements is '{}'. They call the server only to allocate, and to serve an interrupt.

// Makes an array of fixed-size elements without NULLs, for the caller to fill.
ArrayType* allocate_array(Oid element_type, std::size_t element_bytes,
                          std::span<const std::size_t> dimensions, Allocate allocate = in_current_context);

inline ArrayType* allocate_array(Oid element_type, std::size_t element_bytes,
                                 std::initializer_list<std::size_t> dimensions,
                                 Allocate allocate = in_current_context) {
    return allocate_array(element_type, element_bytes, std::span(dimensions.begin(), dimensions.size()),
                          allocate);
}

// Makes a text[] whose element i is text_at(i), or NULL. Each element is asked for twice.
ArrayType* text_array(std::size_t count, FunctionRef<std::optional<std::string_view>(std::size_t)> text_at,
                      Allocate allocate = in_current_context);

// None of the records may be NULL.
ArrayType* record_array(Oid element_type, std::span<const NullableDatum> records, Allocate allocate);

// Returns the bytes that a text of this length takes in an array.
inline std::size_t text_element_bytes(std::size_t length) {
    return INTALIGN(VARHDRSZ + length);
}

// Refuses with SQLSTATE 54000 a row whose arrays take this many bytes, if that is too large for a value.
void check_result_bytes(std::size_t bytes);

template <class T>
T* elements_of(ArrayType* array) {
    return reinterpret_cast<T*>(ARR_DATA_PTR(array));
}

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
