// Sizes and copies of variable-length values in each of their stored forms. Nothing here calls the server, so
// all of it is safe on any thread.
#pragma once

#include <cstddef>

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// Returns true for a value that is compressed or stored out of line.
inline bool is_toasted(const varlena* value) {
    return VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value);
}

// Returns the size that a toasted value has once it is detoasted, with its header. The value may not be an
// expanded object or an indirect pointer.
std::size_t detoasted_size(const varlena* value);

// Writes detoasted_size(value) bytes for a value that is compressed in line.
void decompress(const varlena* value, std::byte* place);

}  // namespace shoal::pg
