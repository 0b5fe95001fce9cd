#pragma once

#include "engines/mapmatch/mapmatch.hpp"
#include "pg/functions/mapmatch/road_rows.hpp"
#include "pg/postgis/srid_cache.hpp"

namespace shoal::pg {

// Returns how the coordinates of an SRID are measured.
geometry::Surface surface_of(SridCache& srids, int srid);

// A table's roads in their own SRID.
struct StoredRoads {
    std::string table_name;
    std::optional<int> srid;  // There is none if no row has a geometry.
    mapmatch::RoadMap map;
};

// Reads the table as the caller. Rows whose geometry is NULL or empty are left out, and curves are stroked.
StoredRoads read_roads(Call& call, const RoadSource& source, SridCache& srids);

}  // namespace shoal::pg
