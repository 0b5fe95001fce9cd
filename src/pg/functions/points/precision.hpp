// Distances are measured in float8. These checks refuse the numbers for which that would be silently wrong.
#pragma once

#include <span>

#include "pg/server/call.hpp"
#include "spatial/search_cost.hpp"

namespace shoal::pg {

// From 2^53 on, float8 cannot tell neighbouring whole numbers apart. Throws SQLSTATE 22003 if such a number
// was changed by its conversion to `rounded`. The type is any number type. Only such a numeric calls the
// server.
void require_exact(Datum number, Oid type, double rounded);

// Does the same for each element of an array that has no NULLs.
void require_exact_elements(Datum array, Oid element_type, std::span<const double> rounded);

// Throws SQLSTATE 22003 if a distance from `least` to `greatest` between any of the rows could overflow or
// underflow. A search that only compares distances with a limit passes that limit as both.
void require_measurable(const Call& call, std::initializer_list<spatial::PointsOrShapes> inputs, double least,
                        double greatest);

}  // namespace shoal::pg
