#pragma once

#include "pg/functions/mapmatch/coordinate_systems.hpp"
#include "pg/functions/mapmatch/road_rows.hpp"

namespace shoal::pg {

// Roads in their own SRID.
struct StoredRoads {
    std::optional<int> srid;  // There is none if no road has a geometry.
    mapmatch::Roads roads;
};

// Rows that are no roads, or whose geometry is NULL or empty, get no line. Curves are stroked.
StoredRoads roads_of(Call& call, const RoadColumns& columns, const RoadRows& rows,
                     CoordinateSystems& systems);

}  // namespace shoal::pg
