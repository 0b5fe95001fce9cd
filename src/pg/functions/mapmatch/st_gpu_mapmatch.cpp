// st_gpu_mapmatch(geom or geog, ts, roads, accuracy, radius, oneway, road_id, road_geom). Each partition is a
// trace.
#include <algorithm>
#include <map>

#include "pg/functions/mapmatch/match_records.hpp"
#include "pg/functions/mapmatch/projected_roads.hpp"
#include "pg/input/partition_setting.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/memory_context.hpp"

extern "C" {
#include "utils/timestamp.h"
}

namespace shoal::pg {
namespace {

using geometry::Point;
using mapmatch::Fix;

enum Argument : std::uint8_t { geom, ts, roads, accuracy, radius, oneway, road_id, road_geom };

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

// The engine takes 0 for a length that it should estimate.
double read_length(NullableDatum argument, std::string_view name) {
    if (argument.isnull) return 0;
    const double length = DatumGetFloat8(argument.value);
    if (length > 0 && length < infinity) return length;
    throw Error(sqlstate::invalid_parameter_value, concat(name, " must be positive and finite, not ", length),
                "Pass NULL to have it estimated.");
}

double read_radius(NullableDatum argument) {
    return read_length(argument, "radius");
}

Oid read_relation(NullableDatum argument) {
    return DatumGetObjectId(required(argument, "roads"));
}

RoadSource::Name read_name(NullableDatum argument) {
    return ColumnArgument({}, argument).name;
}

double read_seconds(NullableDatum argument) {
    if (argument.isnull || TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(argument.value))) return unknown;
    return static_cast<double>(DatumGetTimestampTz(argument.value)) / USECS_PER_SEC;
}

// These are the arguments that must be the same throughout a partition.
struct TraceSettings {
    TraceSettings(const Call& call, const Rows& rows)
        : relation(call, rows, roads, "roads", read_relation),
          search_radius(call, rows, radius, "radius", read_radius),
          names{{{call, rows, oneway, "oneway", read_name},
                 {call, rows, road_id, "road_id", read_name},
                 {call, rows, road_geom, "road_geom", read_name}}} {}

    void check(const Block& block, std::size_t i) const {
        relation.check(block, i);
        search_radius.check(block, i);
        for (const auto& name : names) name.check(block, i);
    }
    RoadSource source() const { return {*relation, *names[0], *names[1], *names[2]}; }

    PartitionSetting<Oid> relation;
    PartitionSetting<double> search_radius;
    std::array<PartitionSetting<RoadSource::Name>, 3> names;
};

// Finds the one point of a geometry, which may be wrapped in a multipoint.
std::optional<Point> only_point(const StoredGeometry& stored) {
    std::optional<Point> point;
    stored.for_each_path([&](const StoredPath& path) {
        if (path.size == 0) return;
        if (point || path.type != GeometryType::point) {
            throw Error(sqlstate::invalid_parameter_value,
                        concat("a fix must be one point, not a ", name_of(stored.type())),
                        "Give each fix a row of its own, for example with ST_DumpPoints.");
        }
        point = path[0];
    });
    return point;
}

bool goes_back_in_time(std::span<const Fix> trace) {
    return std::ranges::adjacent_find(trace, std::greater(), &Fix::seconds) != trace.end();
}

// Returns true if the trace moves, but only by amounts that make sense as degrees and not as metres.
bool looks_like_degrees(std::span<const Fix> trace) {
    constexpr double longest_hop = 0.05;
    const Point* last = nullptr;
    bool has_moved = false;
    for (const Fix& fix : trace) {
        if (std::isnan(fix.point.x)) continue;
        const double hop = last != nullptr ? std::hypot(fix.point.x - last->x, fix.point.y - last->y) : 0;
        if (hop > longest_hop || !geometry::is_on(geometry::Spheroid(), fix.point)) return false;
        has_moved |= hop > 0;
        last = &fix.point;
    }
    return has_moved;
}

// The fixes of one or more traces.
class Fixes {
public:
    Fixes(const Call& call, Rows& rows, const TraceSettings& settings) : fixes_(rows.size()) {
        for (std::size_t partition = 0; partition < rows.partitions(); ++partition)
            starts_.push_back(static_cast<Index>(rows.partition_end(partition)));
        rows.for_each_block(call, [&](const Block& block) {
            const Detoasted points(call, block[geom], block.size);
            for (std::size_t i = 0; i < block.size && !srid_; ++i)
                rows.naming(block.first + i, [&] { read_point(points[i]); });
            rows.for_each_row(call, block, seconds_per::copied_value, [&](std::size_t i) {
                settings.check(block, i);
                fixes_[block.first + i] = {read_point(points[i]), read_seconds(block.arguments[ts][i]),
                                           read_length(block.arguments[accuracy][i], "accuracy")};
            });
        });
    }

    // There is none if every fix is NULL or empty.
    std::optional<int> srid() const { return srid_; }
    std::shared_ptr<const mapmatch::Traces> traces(const Call& call, const geometry::Surface& surface,
                                                   double search_radius) const {
        std::shared_ptr<const mapmatch::Traces> traces;
        call.run_on_cpu(seconds_per::shape * static_cast<double>(fixes_.size()), [&](Cpu& cpu) {
            traces = mapmatch::prepare_traces(cpu, surface, fixes_, starts_, search_radius);
        });
        return traces;
    }

    bool any_trace(bool (*holds)(std::span<const Fix>)) const {
        for (std::size_t trace = 0; trace + 1 < starts_.size(); ++trace) {
            if (holds({fixes_.data() + starts_[trace], fixes_.data() + starts_[trace + 1]})) return true;
        }
        return false;
    }

private:
    // The first point that is read sets the SRID, so it must be read before threads start.
    Point read_point(NullableDatum value) {
        if (value.isnull) return {unknown, unknown};
        const StoredGeometry stored(payload(value.value));
        const std::optional<Point> point = only_point(stored);
        if (!point) return {unknown, unknown};
        if (!srid_) srid_ = stored.srid();
        if (stored.srid() == *srid_) return *point;
        throw Error(sqlstate::invalid_parameter_value,
                    concat("SRID ", stored.srid(), " differs from the earlier fixes' SRID ", *srid_),
                    "Bring all fixes of a trace into one SRID with ST_Transform or ST_SetSRID.");
    }

    Vector<Fix> fixes_;
    Vector<Index> starts_ = Vector<Index>(1, 0);
    std::optional<int> srid_;
};

class MapMatch final : public WindowFunction {
public:
    explicit MapMatch(const WindowSite& /*site*/) {}

    Scope scope() const override { return Scope::partitions; }

    Cost forecast(double rows, double /*bytes_per_value*/) const override {
        return mapmatch::estimate({.fixes = rows});
    }

    WindowResult solve(Call& call, Rows& rows) override {
        const TraceSettings settings(call, rows);
        const Fixes fixes(call, rows, settings);
        if (fixes.any_trace(goes_back_in_time)) {
            call.notice_once(
                "fixes out of order", "the fixes of a trace are not in the order of ts",
                "They are matched in the window's order. Write OVER (PARTITION BY trace ORDER BY ts).");
        }
        if (fixes.srid() == 0 && fixes.any_trace(looks_like_degrees)) {
            call.notice_once("fixes in degrees",
                             "the fixes look like longitude and latitude, but are measured as metres because "
                             "they have no SRID",
                             "Give the fixes and the roads their SRID, with ST_SetSRID.");
        }
        RoadTable& table = table_of(call, settings.source());
        const int srid = fixes.srid().value_or(table.stored.srid.value_or(0));
        const bool is_projected = table.stored.srid.value_or(srid) != srid;
        const auto traces = fixes.traces(call, surface_of(srids_, srid), *settings.search_radius);
        mapmatch::RoadMap& map =
            is_projected ? projection_around(call, table, srid, *traces) : table.stored.map;
        mapmatch::TraceRequest request{nullptr, *traces};
        call.run_on_cpu(seconds_per::shape * static_cast<double>(map.unbuilt_points()),
                        [&](Cpu& cpu) { request.network = map.network_around(cpu, *traces); });
        return {rows.size(), match_records(call.run(request), srid)};
    }

private:
    struct RoadTable {
        StoredRoads stored;
        std::map<int, ProjectedRoads> projections{};
    };

    RoadTable& table_of(Call& call, const RoadSource& source) {
        if (!tables_.contains(source)) tables_.emplace(source, RoadTable{read_roads(call, source, srids_)});
        return tables_.at(source);
    }

    mapmatch::RoadMap& projection_around(const Call& call, RoadTable& table, int srid,
                                         const mapmatch::Traces& traces) {
        if (!table.projections.contains(srid)) {
            const geometry::Surface surface = surface_of(srids_, srid);
            const ContextSwitch for_the_query(call.site().context());
            table.projections.try_emplace(srid, call, table.stored, srid, surface);
        }
        // The projection is out of the cache meanwhile, so that an error does not leave it there half
        // changed.
        auto entry = table.projections.extract(srid);
        entry.mapped().cover(call, traces);
        return table.projections.insert(std::move(entry)).position->second.map();
    }

    SridCache srids_;
    std::map<RoadSource, RoadTable> tables_;  // Each is read once in a query.
};

}  // namespace

SHOAL_WINDOW_FUNCTION(st_gpu_mapmatch, MapMatch);

}  // namespace shoal::pg
