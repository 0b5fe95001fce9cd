// PostGIS's types and functions, found in its own schema by exact signature, whatever the search_path.
#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "geometry/position.hpp"
#include "pg/server/guard.hpp"

namespace shoal::pg {

inline constexpr int wgs_84 = 4326;

// Returns the function that has exactly this signature, or InvalidOid.
Oid find_function(Oid schema, const char* name, std::initializer_list<Oid> argument_types);

// The OIDs are looked up when this is made, so keep one for a call or a call site, not for the session.
struct Postgis {
    Postgis();

    // Returns the SRID that a column's type modifier declares, or 0.
    int declared_srid(int32 type_modifier) const;

    Oid schema;
    Oid geometry_type;
    Oid geography_type;
};

class PostgisFunction {
public:
    // The name is in lower case, and the types include those of arguments that have defaults. Caches that
    // the function keeps, such as ST_Transform's, live in the memory context that is current now.
    PostgisFunction(const Postgis& postgis, const char* name, std::initializer_list<Oid> argument_types);
    PostgisFunction(const PostgisFunction&) = delete;
    PostgisFunction& operator=(const PostgisFunction&) = delete;

    Oid oid() const { return function_.fn_oid; }
    NullableDatum operator()(std::initializer_list<Datum> arguments);

private:
    FmgrInfo function_{};
};

// Returns true if the coordinates of this SRID are longitude and latitude. It returns false for an SRID that
// spatial_ref_sys does not list. Except for 0 and 4326, each call reads that table.
bool is_longitude_latitude(int srid);

// Returns the proj4text of an SRID, or an empty text if spatial_ref_sys has none.
std::string proj4_text_of(int srid);

// Returns the spheroid on which ST_Distance measures a geography of this SRID. Except for 4326, each call
// takes some tens of microseconds.
geometry::Spheroid spheroid_of(int srid);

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
