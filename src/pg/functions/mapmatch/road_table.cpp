#include "pg/functions/mapmatch/road_table.hpp"

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "parser/parse_oper.h"
}

namespace shoal::pg {
namespace {

using geometry::Rectangle;

// A query costs as much as so many rows of the whole table, and so does each of its rows.
constexpr double rows_per_query = 500;
constexpr double rows_per_indexed_row = 3;
constexpr std::size_t most_boxes = 32;
// More boxes than this are not worth the attempt to coalesce them.
constexpr std::size_t most_reach_boxes = 8192;

// Returns boxes for an index that knows nothing of longitudes, or nothing if there is a pole or the
// antimeridian in the way. Roads may have longitudes from 0 to 360. A geography's box has edges that bend.
std::optional<Vector<Rectangle>> boxes_in_degrees(std::span<const Rectangle> boxes, bool is_geography) {
    constexpr Rectangle safe{{-178, -85}, {178, 85}};
    constexpr double widest_geography = 5;
    Vector<Rectangle> found;
    for (const Rectangle& given : boxes) {
        const double west = given.low[0] > 180 ? 360 : 0;
        const Rectangle box{{given.low[0] - west, given.low[1]}, {given.high[0] - west, given.high[1]}};
        const double width = box.high[0] - box.low[0];
        if (!safe.covers(box) || (is_geography && width > widest_geography)) return std::nullopt;
        found.push_back(is_geography ? box.widened(width / 50) : box);
        if (box.low[0] < 0 && !is_geography)
            found.push_back({{box.low[0] + 360, box.low[1]}, {box.high[0] + 360, box.high[1]}});
    }
    return found;
}

}  // namespace

RoadTable::RoadTable(Call& call, const RoadSource& source, CoordinateSystems& systems)
    : systems_(systems),
      columns_(source, postgis_),
      restrictions_(source.restrictions == InvalidOid ? Restrictions()
                                                      : Restrictions(call, source.restrictions)),
      whole_query_(estimate_query(source.relation)) {}

std::shared_ptr<const mapmatch::Network> RoadTable::network_around(Call& call,
                                                                   std::span<const Rectangle> reach,
                                                                   int srid) {
    if (!whole_) {
        const ScratchContext scratch;
        const std::string& name = columns_.table.name();
        if (std::optional<StoredRoads> extract = read_extract(call, reach, srid))
            return LoadedRoads(call, name, std::move(*extract), restrictions_, systems_)
                .network_around(call, reach, srid);
        StoredRoads all = read_whole(call);
        whole_.emplace(call, name, std::move(all), restrictions_, systems_);
    }
    return whole_->network_around(call, reach, srid);
}

StoredRoads RoadTable::read_whole(Call& call) {
    const RoadRows rows(call, columns_, {});
    StoredRoads all = roads_of(call, columns_, rows, systems_);
    if (rows.size() > 0 && all.roads.lines.points.empty()) {
        call.notice_once("no roads", concat("no row of ", columns_.table.name(), " is a road"),
                         "A road needs a line that is open in some direction. In a table with the column "
                         "highway or fclass, it needs a value there. A view can leave that column out.");
    } else if (restrictions_.are_all_for_other_roads(all.roads)) {
        call.notice_once("unused restrictions",
                         concat("no restriction's from_id is in the key column \"", columns_.key.name,
                                "\" of ", columns_.table.name()),
                         "Set road_id to the column that the restrictions refer to, such as osm_id.");
    }
    return all;
}

std::optional<StoredRoads> RoadTable::read_extract(Call& call, std::span<const Rectangle> reach, int srid) {
    rows_spent_ += rows_per_query;
    if (rows_spent_ >= whole_query_.rows || reach.size() > most_reach_boxes) return std::nullopt;
    if (!srid_) srid_ = find_srid(call);
    if (!srid_ || (*srid_ != srid && (*srid_ == 0 || srid == 0))) return std::nullopt;

    std::optional<Vector<Rectangle>> boxes = coalesced(reach);
    if (boxes->size() > most_boxes) return std::nullopt;
    boxes = systems_.project(*boxes, srid, *srid_);
    if (boxes && systems_[*srid_].surface)
        boxes = boxes_in_degrees(*boxes, columns_.lines.type == postgis_.geography_type);
    if (!boxes) return std::nullopt;
    const RowFilter filter{overlaps_any(*boxes, *srid_)};
    if (!is_worth_an_index(filter)) return std::nullopt;

    const RoadRows rows(call, columns_, filter);
    rows_spent_ += rows_per_indexed_row * static_cast<double>(rows.size());
    if (rows.depends_on_other_rows()) return std::nullopt;
    StoredRoads extract = roads_of(call, columns_, rows, systems_);
    return extract.srid.value_or(*srid_) == *srid_ ? std::optional(std::move(extract)) : std::nullopt;
}

// Without an index, a condition makes a query dearer.
bool RoadTable::is_worth_an_index(const RowFilter& filter) const {
    const QueryEstimate query = estimate_query(columns_.table.oid(), filter);
    return query.cost < whole_query_.cost &&
           rows_spent_ + rows_per_indexed_row * query.rows < whole_query_.rows;
}

// Returns the SRID that the column is declared with, or else that of its first row. That row is read only if
// there is an index to use.
std::optional<int> RoadTable::find_srid(Call& call) const {
    if (const int declared = postgis_.declared_srid(columns_.line_column.type_modifier); declared > 0)
        return declared;
    constexpr Rectangle speck{{0, 0}, {1e-6, 1e-6}};
    if (!is_worth_an_index({overlaps_any({&speck, 1}, wgs_84)})) return std::nullopt;

    Expr* lines = columns_.line_column.expression();
    const RowFilter first{server([&] {
                              NullTest* test = makeNode(NullTest);
                              test->arg = lines;
                              test->nulltesttype = IS_NOT_NULL;
                              return node_cast<Expr>(test);
                          }),
                          true};
    const ColumnSet rows =
        select_from(call, columns_.table.oid(), server([&] { return list_of({lines}); }), first);
    if (rows.rows() == 0) return std::nullopt;
    return StoredGeometry(payload(rows[0][0].value)).srid();
}

// Returns "lines && box OR ...".
Expr* RoadTable::overlaps_any(std::span<const Rectangle> boxes, int srid) const {
    PostgisFunction envelope(postgis_, "st_makeenvelope",
                             {FLOAT8OID, FLOAT8OID, FLOAT8OID, FLOAT8OID, INT4OID});
    List* tests = NIL;
    for (const Rectangle& box : boxes) {
        const Datum polygon =
            envelope({Float8GetDatum(box.low[0]), Float8GetDatum(box.low[1]), Float8GetDatum(box.high[0]),
                      Float8GetDatum(box.high[1]), Int32GetDatum(srid)})
                .value;
        Expr* area = server([&] {
            return node_cast<Expr>(
                makeConst(postgis_.geometry_type, -1, InvalidOid, -1, polygon, false, false));
        });
        area = cast_to(area, columns_.lines.type);
        server([&] {
            List* name =
                list_of({makeString(get_namespace_name(postgis_.schema)), makeString(pstrdup("&&"))});
            tests = lappend(
                tests, make_op(make_parsestate(nullptr), name, node_cast(columns_.line_column.expression()),
                               node_cast(area), nullptr, -1));
        });
    }
    return server([&] {
        if (tests == NIL) return node_cast<Expr>(makeBoolConst(false, false));
        return list_length(tests) == 1 ? static_cast<Expr*>(linitial(tests)) : make_orclause(tests);
    });
}

}  // namespace shoal::pg
