// PostGIS's types and functions, found in its own schema by exact signature, whatever the search_path.
#pragma once

#include <initializer_list>

#include "pg/server/guard.hpp"

namespace shoal::pg {

// Looked up when made, so keep one for a call or a call site, not for the session.
struct Postgis {
    Postgis();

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

    NullableDatum operator()(std::initializer_list<Datum> arguments);

private:
    FmgrInfo function_{};
};

}  // namespace shoal::pg
