// The traits of all geometries of one layer.
#pragma once

#include <optional>

#include "pg/functions/cocluster/geometry_values.hpp"
#include "pg/postgis/geometry_traits.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

struct LayerTraits {
    Vector<GeometryTraits> of_row;
    // These are the first row that has vertices, and each later row that is not a plain polygon in the same
    // SRID. A check of these rows covers the whole layer, and there is usually only one.
    Vector<Index> notable_rows;
};

// Throws for the first row that is a point or a line.
LayerTraits traits_of(const Call& call, const GeometryValues& geometries);

// Returns the SRID of the rows that have vertices, if there are any. Throws with this hint if they differ.
std::optional<int> only_srid(const GeometryValues& geometries, const LayerTraits& traits,
                             const std::string& hint);

}  // namespace shoal::pg
