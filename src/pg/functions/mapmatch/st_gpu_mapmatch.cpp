// st_gpu_mapmatch(geom or geog, ts, roads, accuracy, radius, oneway, road_id, road_geom, mode, max_speed,
// max_gap, restrictions). Each partition is a trace.
#include <algorithm>
#include <map>

#include "pg/functions/mapmatch/match_records.hpp"
#include "pg/functions/mapmatch/road_table.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/plan/written_times.hpp"
#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

using geometry::Point;
using mapmatch::Fix;

enum Argument : std::uint8_t {
    geom,
    ts,
    roads,
    accuracy,
    radius,
    oneway,
    road_id,
    road_geom,
    mode,
    max_speed,
    max_gap,
    restrictions
};

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

// The engine takes 0 for a number that it should estimate.
double read_positive(NullableDatum argument, std::string_view name) {
    if (argument.isnull) return 0;
    return read_number(
        argument, name, [](double x) { return x > 0 && x < infinity; }, "positive and finite",
        "Pass NULL to have it estimated.");
}

double read_radius(NullableDatum argument) {
    return read_positive(argument, "radius");
}

// Receivers report 0, -1 or NaN when they do not know their accuracy.
double read_accuracy(NullableDatum argument) {
    return !argument.isnull && DatumGetFloat8(argument.value) > 0 ? DatumGetFloat8(argument.value) : 0;
}

double read_max_speed(NullableDatum argument) {
    constexpr double km_per_hour = 1 / 3.6;
    if (!argument.isnull && DatumGetFloat8(argument.value) == infinity) return infinity;
    return km_per_hour * read_positive(argument, "max_speed");
}

double read_max_gap(NullableDatum argument) {
    if (argument.isnull) return mapmatch::TraceOptions().max_gap;
    const int64 microseconds = interval_microseconds(argument.value);
    if (microseconds > 0) return static_cast<double>(microseconds) / USECS_PER_SEC;
    throw Error(sqlstate::invalid_parameter_value,
                concat("max_gap must be positive, not ", value_text(argument, INTERVALOID)));
}

std::optional<mapmatch::Mode> read_mode(NullableDatum argument) {
    constexpr std::array<std::string_view, 3> names{"car", "bicycle", "foot"};
    if (argument.isnull) return std::nullopt;
    return mapmatch::all_modes.at(choose("mode", text_view(argument.value), names));
}

Oid read_restrictions(NullableDatum argument) {
    return argument.isnull ? InvalidOid : DatumGetObjectId(argument.value);
}

Oid read_relation(NullableDatum argument) {
    return DatumGetObjectId(required(argument, "roads"));
}

RoadSource::Name read_name(NullableDatum argument) {
    return ColumnArgument({}, argument).name;
}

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

bool has_accuracy(std::span<const Fix> trace) {
    return std::ranges::any_of(trace, [](const Fix& fix) { return fix.accuracy > 0; });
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
    Fixes(const Call& call, Rows& rows, const PartitionSettings& settings) : fixes_(rows.size()) {
        for (std::size_t partition = 0; partition < rows.partitions(); ++partition)
            starts_.push_back(static_cast<Index>(rows.partition_end(partition)));
        rows.for_each_block([&](const Block& block) {
            const Detoasted points(call, block[geom], block.size);
            for (std::size_t i = 0; i < block.size && !srid_; ++i)
                rows.naming(block.first + i, [&] { read_point(points[i]); });
            rows.for_each_row(call, block, seconds_per::copied_value, [&](std::size_t i) {
                settings.check(block, i);
                fixes_[block.first + i] = {read_point(points[i]), seconds_of(block.arguments[ts][i]),
                                           read_accuracy(block[accuracy][i])};
            });
        });
    }

    // There is none if every fix is NULL or empty.
    std::optional<int> srid() const { return srid_; }
    std::size_t size() const { return fixes_.size(); }
    std::shared_ptr<const mapmatch::Traces> traces(Cpu& cpu, const mapmatch::TraceOptions& options) const {
        return mapmatch::prepare_traces(cpu, fixes_, starts_, options);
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

// The times of the visits were found on the clock in which ts was written.
void move_to_session_zone(mapmatch::MatchedTraces& result) {
    for (std::size_t fix = 0; fix < result.matches.size(); ++fix) {
        check_for_interrupts();
        if (result.matches[fix].passage == no_index) continue;
        for (const Index visit : result.route(fix)) {
            for (double* seconds : {&result.visits[visit].entered_at, &result.visits[visit].left_at}) {
                if (const auto time = time_of(*seconds))
                    *seconds = seconds_of(not_null(TimestampTzGetDatum(in_session_zone(*time))));
            }
        }
    }
}

class MapMatch final : public WindowFunction {
public:
    explicit MapMatch(const WindowSite& site)
        : is_ordered_(site.is_ordered),
          wants_confidence_(site.wants("confidence")),
          has_written_visits_(site.wants("visits") &&
                              is_written_time(static_cast<Node*>(list_nth(site.written_arguments, ts)))) {}

    Scope scope() const override { return Scope::partitions; }

    Cost forecast(double rows, double /*bytes_per_value*/) const override {
        return mapmatch::estimate({.fixes = rows, .wants_confidence = wants_confidence_});
    }

    WindowResult solve(Call& call, Rows& rows) override {
        PartitionSettings settings(call, rows);
        const RoadSource source{
            settings.add(roads, "roads", read_relation), settings.add(oneway, "oneway", read_name),
            settings.add(road_id, "road_id", read_name), settings.add(road_geom, "road_geom", read_name),
            settings.add(restrictions, "restrictions", read_restrictions)};
        const double search_radius = settings.add(radius, "radius", read_radius);
        const std::optional<mapmatch::Mode> travel_mode = settings.add(mode, "mode", read_mode);
        const double top_speed = settings.add(max_speed, "max_speed", read_max_speed);
        const double longest_gap = settings.add(max_gap, "max_gap", read_max_gap);
        const Fixes fixes(call, rows, settings);
        check_for_mistakes(call, fixes);
        RoadTable& table = table_of(call, source);
        if (!fixes.srid())
            return {
                rows.size(),
                match_records(
                    {nullptr, Vector<mapmatch::Match>(rows.size(), {no_index, no_index, 0, 0, 0, 0})}, 0)};

        const int srid = fixes.srid().value();
        const CoordinateSystem& system = systems_.value()[srid];
        std::shared_ptr<const mapmatch::Traces> traces;
        Vector<geometry::Rectangle> reach;
        call.run_on_cpu(fixes.size(), seconds_per::shape, [&](Cpu& cpu) {
            traces = fixes.traces(cpu, {system.surface, system.scale, search_radius, travel_mode, top_speed,
                                        longest_gap, !is_ordered_});
            reach = mapmatch::reach_of(cpu, *traces);
        });
        mapmatch::MatchedTraces result = call.run(
            mapmatch::TraceRequest{table.network_around(call, reach, srid), *traces, wants_confidence_});
        if (has_written_visits_) move_to_session_zone(result);
        return {rows.size(), match_records(std::move(result), srid)};
    }

private:
    void check_for_mistakes(Call& call, const Fixes& fixes) const {
        if (is_ordered_ && fixes.any_trace(goes_back_in_time)) {
            call.notice_once(
                "fixes out of order", "the fixes of a trace are not in the order of ts",
                "Each step back in time starts a new piece. Write OVER (PARTITION BY trace ORDER BY ts).");
        }
        if (fixes.srid() != 0 || !fixes.any_trace(looks_like_degrees)) return;
        const std::string doubt = "the fixes look like longitude and latitude, but have no SRID";
        const std::string remedy = "Give the fixes and the roads their SRID, with ST_SetSRID.";
        // The default accuracy is in metres, and would leave such a trace standing still.
        if (fixes.any_trace([](auto trace) { return looks_like_degrees(trace) && !has_accuracy(trace); })) {
            throw Error(sqlstate::invalid_parameter_value, doubt,
                        remedy + " If they do lie in a plane, pass an accuracy in its unit.");
        }
        call.notice_once("fixes in degrees", doubt, remedy);
    }

    RoadTable& table_of(Call& call, const RoadSource& source) {
        const ContextSwitch for_the_query(call.site().context());
        if (!systems_) systems_.emplace();
        return tables_.try_emplace(source, call, source, *systems_).first->second;
    }

    bool is_ordered_;
    bool wants_confidence_;
    bool has_written_visits_;
    std::optional<CoordinateSystems> systems_;
    std::map<RoadSource, RoadTable> tables_;
};

}  // namespace

SHOAL_WINDOW_FUNCTION(st_gpu_mapmatch, MapMatch);

}  // namespace shoal::pg
