// Reading and making the server's arrays.
#pragma once

#include <optional>

#include "pg/server/datum.hpp"

namespace shoal::pg {

// Detoasts an array. For one that is not toasted, this is safe on any thread.
ArrayType* array_of(Datum array);
std::size_t size_of(ArrayType* array);

// Calls visit(position, element) for each element. Positions count from 0, in row-major order.
void for_elements(ArrayType* array, FunctionRef<void(std::size_t, NullableDatum)> visit);

// Throws if the array has more than one dimension.
void require_list(ArrayType* array, std::string_view name);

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

}  // namespace shoal::pg
