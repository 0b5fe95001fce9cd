#pragma once

#include <optional>
#include <string>

#include "pg/cocluster/form.hpp"
#include "pg/input/postgis.hpp"

namespace shoal::pg {

// What matching leaves to PostGIS. Results are in the current memory context. Make this in one that lasts as
// long as it does.
class GeometryTools {
public:
    // Names the geometry's row, for the error if PostGIS fails on it.
    using RowName = FunctionRef<std::string()>;

    GeometryTools();

    // Without curves or facets, and in this SRID.
    Datum flatten(Datum geometry, const Form& form, int srid, RowName row);
    // Whether projecting to this SRID parts the two sides of the antimeridian where the form crosses it.
    bool tears(const Form& form, int srid, RowName row);
    // Why ST_IsValid is false, if it is.
    std::optional<std::string> fault_in(Datum geometry, RowName row);
    Datum repair(Datum geometry, RowName row);
    Datum unite_polygons(Datum collection, RowName row);

private:
    Postgis postgis_;
    PostgisFunction curve_to_line_;
    PostgisFunction force_sfs_;
    PostgisFunction transform_;
    PostgisFunction from_text_;
    PostgisFunction is_valid_detail_;
    PostgisFunction make_valid_;
    PostgisFunction collection_extract_;
    PostgisFunction unary_union_;
};

}  // namespace shoal::pg
