#include "pg/functions/mapmatch/match_records.hpp"

#include "pg/postgis/new_geometry.hpp"
#include "pg/server/array.hpp"

namespace shoal::pg {

// The two vectors are reused from row to row.
ResultColumn match_records(mapmatch::MatchResult result, int srid, TupleDesc record) {
    return [result = std::move(result), srid, record, route = Vector<mapmatch::DirectedRoad>(),
            path = Vector<geometry::Point>()](std::size_t fix) mutable {
        const mapmatch::Match& match = result.matches[fix];
        if (match.visit == no_index) return null_datum;

        result.route(fix, route);
        ArrayType* ids = allocate_array(INT8OID, sizeof(int64), {route.size()});
        ArrayType* directions = allocate_array(BOOLOID, sizeof(bool), {route.size()});
        for (std::size_t i = 0; i < route.size(); ++i) {
            elements_of<int64>(ids)[i] = route[i].id;
            elements_of<bool>(directions)[i] = route[i].is_forward;
        }
        result.path(fix, path);
        const mapmatch::DirectedRoad road = result.road(fix);
        // A path ends at the matched position, which then need not be found again.
        const geometry::Point point = path.empty() ? result.point(fix) : path.back();
        return not_null(
            form_record(record, {not_null(Int64GetDatum(road.id)), not_null(BoolGetDatum(road.is_forward)),
                                 float8_value(result.fraction(fix)), not_null(new_point(point, srid)),
                                 float8_value(match.distance), int_value(match.piece),
                                 not_null(PointerGetDatum(ids)), not_null(PointerGetDatum(directions)),
                                 path.empty() ? null_datum : not_null(new_line(path, srid))}));
    };
}

}  // namespace shoal::pg
