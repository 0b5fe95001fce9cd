// Distances are measured in float8, which from 2^53 on cannot tell neighbouring whole numbers apart. Rounding
// a bigint or numeric of that size would silently move the row, so it is an error. Smaller numerics are
// rounded as eps itself is.
#pragma once

#include <span>

#include "pg/server/guard.hpp"

namespace shoal::pg {

// Throws SQLSTATE 22003 if such a number was changed by its conversion to `rounded`. The type is any number
// type. Only a numeric of 2^53 or more calls the server.
void require_exact(Datum number, Oid type, double rounded);

// Does the same for each element of an array that has no NULLs.
void require_exact_elements(Datum array, Oid element_type, std::span<const double> rounded);

}  // namespace shoal::pg
