#pragma once

#include <map>

#include "pg/postgis/postgis.hpp"

namespace shoal::pg {

// Remembers what PostGIS says about each SRID, because asking costs more than a small partition does.
class SridCache {
public:
    bool is_in_degrees(int srid) {
        if (!is_in_degrees_.contains(srid)) {
            require_backend();
            is_in_degrees_.emplace(srid, is_longitude_latitude(srid));
        }
        return is_in_degrees_.at(srid);
    }

    geometry::Spheroid spheroid(int srid) {
        if (!spheroids_.contains(srid)) {
            require_backend();
            spheroids_.emplace(srid, spheroid_of(srid));
        }
        return spheroids_.at(srid);
    }

private:
    std::map<int, bool> is_in_degrees_;
    std::map<int, geometry::Spheroid> spheroids_;
};

}  // namespace shoal::pg
