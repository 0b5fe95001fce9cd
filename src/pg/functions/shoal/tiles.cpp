// shoal_tiles, which says on which squares of a grid a row is needed, so that a job can be split by place.
#include <cmath>

#include "geometry/box.hpp"
#include "pg/output/result.hpp"
#include "pg/postgis/postgis.hpp"
#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

using geometry::Rectangle;

// A tile's number holds its column above its row. Users store these numbers, so the layout must not change.
constexpr int bits_per_axis = 31;
constexpr std::size_t origin = std::size_t{1} << (bits_per_axis - 1);
constexpr std::size_t max_tiles = 1'000'000;

void check_finite(double coordinate) {
    if (std::isfinite(coordinate)) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat("geom has the coordinate ", coordinate, ", which lies in no tile"));
}

Rectangle bounding_box(FunctionCallInfo fcinfo, Datum geom) {
    Rectangle box = Rectangle::empty();
    const auto include = [&](const geometry::PathView& path) {
        for (std::size_t i = 0; i < path.size; ++i) {
            check_finite(path[i].x);
            check_finite(path[i].y);
            box.include(geometry::box_of(path[i]));
        }
    };
    if (!StoredGeometry(payload(geom)).for_each_path(include).has(GeometryType::circular_string)) return box;

    // An arc can bulge past its vertices.
    PostgisFunction& envelope = call_site_state(fcinfo, [] {
        const Postgis postgis;
        return PostgisFunction(postgis, "st_envelope", {postgis.geometry_type});
    });
    StoredGeometry(payload(envelope({geom}).value)).for_each_path(include);
    return box;
}

// The columns, or the rows, of the tiles that a box meets.
struct TileRange {
    std::size_t first = origin;
    std::size_t own = origin;
    std::size_t count = 1;
};

TileRange range_of(double low, double high, double size, double margin) {
    const auto index_of = [&](double coordinate) {
        const double index = std::floor(coordinate / size) + origin;
        if (index >= 0 && index < 2 * origin) return static_cast<std::size_t>(index);
        throw Error(sqlstate::numeric_value_out_of_range,
                    concat("the coordinate ", coordinate, " is more than ", origin, " tiles of size ", size,
                           " from zero"),
                    "Use a larger size.");
    };
    const std::size_t first = index_of(low - margin);
    return {first, index_of(low), index_of(high + margin) - first + 1};
}

ResultTable tiles_of(const Rectangle& box, double size, double margin) {
    const bool is_empty = box.low[0] > box.high[0];
    const TileRange x = is_empty ? TileRange() : range_of(box.low[0], box.high[0], size, margin);
    const TileRange y = is_empty ? TileRange() : range_of(box.low[1], box.high[1], size, margin);
    const std::size_t tiles = x.count * y.count;
    if (tiles > max_tiles) {
        throw Error(sqlstate::program_limit_exceeded,
                    concat("geom meets ", tiles, " tiles of size ", size, ", but the limit is ", max_tiles),
                    "Use a larger size or a smaller margin. Both are in the units of the SRID.");
    }
    const auto tile = [=](std::size_t i) {
        return (x.first + i / y.count) << bits_per_axis | (y.first + i % y.count);
    };
    const std::size_t own = x.own << bits_per_axis | y.own;
    return {tiles, {tile, [=](std::size_t i) { return tile(i) == own; }}};
}

}  // namespace

SHOAL_FUNCTION(shoal_tiles) {
    const double size = read_number(
        fcinfo->args[1], "size", [](double x) { return x > 0 && x < infinity; }, "finite and above 0");
    const double margin = read_number(
        fcinfo->args[2], "margin", [](double x) { return x >= 0 && x < infinity; }, "finite and at least 0");
    const Rectangle box = PG_ARGISNULL(0) ? Rectangle::empty() : bounding_box(fcinfo, PG_GETARG_DATUM(0));
    return return_rows(fcinfo, tiles_of(box, size, margin));
}

}  // namespace shoal::pg
