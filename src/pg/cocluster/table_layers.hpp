// Reads the two tables of a function that matches polygons.
#pragma once

#include <memory>

#include "pg/cocluster/matching.hpp"
#include "pg/plan/table_function.hpp"

namespace shoal::pg {

struct TableLayers {
    std::shared_ptr<const Ids> a_ids;
    std::shared_ptr<const Ids> b_ids;
    GeometryValues a;
    GeometryValues b;
};

// The arguments begin with (a, b) and end with (a_id, b_id, a_geom, b_geom, srid, on_invalid). Those between
// are the function's own.
MatchOptions read_match_options(Arguments arguments, double min_overlap);
TableLayers read_layers(Call& call, Arguments arguments, IdType id_type, const MatchOptions& options);

// Estimates a result that has about one row for each polygon of the larger layer.
double rows_of_larger_layer(FunctionRef<double(int)> table_rows);

inline double iou(double a_area, double b_area, double shared_area) {
    return shared_area > 0 ? std::min(shared_area / (a_area + b_area - shared_area), 1.0) : 0;
}

}  // namespace shoal::pg
