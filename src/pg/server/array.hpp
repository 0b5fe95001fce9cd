// Reading and making the server's arrays.
#pragma once

#include "pg/server/datum.hpp"

namespace shoal::pg {

// Detoasted. For a value that is already, this is safe on any thread.
ArrayType* array_of(Datum array);
std::size_t size_of(ArrayType* array);

// Calls visit(position, element) for each element, in row-major order from 0.
void for_elements(ArrayType* array, FunctionRef<void(std::size_t, NullableDatum)> visit);

// Throws unless the array is a plain list.
void require_list(ArrayType* array, std::string_view name);

// A new array of fixed-size elements without NULLs, in the current memory context, for the caller to fill.
// With no elements it is '{}'. Past the server's size for a value, it is refused with SQLSTATE 54000.
ArrayType* allocate_array(Oid element_type, std::size_t element_bytes,
                          std::initializer_list<std::size_t> dimensions);

template <class T>
T* elements_of(ArrayType* array) {
    return reinterpret_cast<T*>(ARR_DATA_PTR(array));
}

}  // namespace shoal::pg
