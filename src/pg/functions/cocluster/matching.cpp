#include "pg/functions/cocluster/matching.hpp"

#include <algorithm>
#include <chrono>

#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

constexpr double parse_seconds_per_row = 100e-9;
constexpr double parse_seconds_per_byte = 0.5e-9;

// Returns true if a part of `east` would meet `west` after a move of 360 degrees to the west.
bool meets_after_wrapping(const geometry::Rectangle& east, const geometry::Rectangle& west) {
    // Layers that span the globe often reach a little beyond 180 degrees.
    constexpr double tolerance = 1e-6;
    return east.high[0] - 360 > west.low[0] + tolerance && east.low[0] - 360 < west.high[0];
}

}  // namespace

Matching::Matching(Call& call, GeometryValues& a, GeometryValues& b, const MatchOptions& options)
    : call_(call),
      options_(options),
      sides_{Side{a, 0, traits_of(call, a), {}}, Side{b, a.size(), traits_of(call, b), {}}},
      invalid_(options.on_invalid) {}

int Matching::srid_to_project_to() const {
    std::optional<int> chosen = options_.srid;
    for (const Side& side : sides_) {
        if (!chosen)
            chosen = only_srid(side.geometries, side.traits, "Set srid to the one to measure areas in.");
    }
    const int srid = chosen.value_or(0);
    for (const Side& side : sides_) {
        for (const Index row : side.traits.notable_rows) {
            const GeometryTraits& traits = side.traits.of_row[row];
            if (traits.srid != srid) {
                check_projectable([&] { return side.geometries.describe(row); }, traits.srid, srid);
            } else if (traits.crosses_antimeridian) {
                reject_antimeridian(side.geometries.describe(row));
            }
        }
    }
    return srid;
}

void Matching::load_projecting() {
    const int srid = srid_to_project_to();
    load(srid);
    if (!options_.srid) notice_square_degrees(srid);
}

void Matching::notice_square_degrees(int srid) {
    if (!is_longitude_latitude(srid)) return;
    const std::string cause =
        sides_[0].geometries.is_geography() ? "geography is read as" : concat("SRID ", srid, " is");
    call_.notice_once("square degrees", concat(cause, " longitude and latitude, so areas are square degrees"),
                      "For square metres, set srid to a projection, such as the equal-area 6933.");
}

void Matching::notice_different_longitudes(int srid) {
    const geometry::Rectangle& a = sides_[0].layer.extent;
    const geometry::Rectangle& b = sides_[1].layer.extent;
    const bool is_a_east = meets_after_wrapping(a, b);
    if (!(is_a_east || meets_after_wrapping(b, a)) || !is_longitude_latitude(srid)) return;
    const bool passes_180 = (is_a_east ? a : b).high[0] > 180;
    const char* layer = is_a_east == passes_180 ? "a" : "b";
    call_.notice_once(
        "different longitudes",
        concat("the longitudes of layer ", layer, passes_180 ? " run from 0 to 360" : " run below -180",
               ", so some of its polygons cannot meet those of the other layer"),
        concat("Bring the layers to longitudes from -180 to 180 with ",
               passes_180 ? "ST_WrapX(geom, 180, -360)." : "ST_WrapX(geom, -180, 360)."));
}

int Matching::common_srid() const {
    const std::string hint = "Bring all rows to one SRID with ST_Transform.";
    const auto a = only_srid(sides_[0].geometries, sides_[0].traits, hint);
    const auto b = only_srid(sides_[1].geometries, sides_[1].traits, hint);
    if (a && b && a != b) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat("rows where is_b is false have SRID ", *a, ", but the others have SRID ", *b),
                    hint);
    }
    return a.value_or(b.value_or(0));
}

void Matching::for_each_with_tools(const char* phase, std::size_t n, FunctionRef<void(std::size_t)> step) {
    using Clock = std::chrono::steady_clock;
    tools();  // The tools must outlive the scratch context.
    const auto interval = progress_interval();
    auto reported = Clock::now();
    for_each_on_backend(0, n, [&](std::size_t i) {
        step(i);
        if (interval.count() == 0 || Clock::now() - reported < interval) return;
        report(NOTICE, concat(call_.name(), ": ", phase, ", ", 100 * i / n, "% done"));
        reported = Clock::now();
    });
}

void Matching::load(int srid) {
    for (Side& side : sides_) {
        const auto is_ready = [&](std::size_t row) {
            const GeometryTraits& traits = side.traits.of_row[row];
            return !traits.has_vertices || (traits.is_plain() && traits.srid == srid);
        };
        if (!std::ranges::all_of(side.traits.notable_rows, is_ready)) {
            for_each_with_tools("converting polygons", side.geometries.size(), [&](std::size_t row) {
                if (!is_ready(row)) convert(side, row, srid);
            });
        }
        side.traits = {};
        make_layer(side);
    }
    notice_different_longitudes(srid);
}

void Matching::convert(Side& side, std::size_t row, int srid) {
    const auto name = [&] { return side.geometries.describe(row); };
    const Datum geometry = tools().flatten(side.geometries.value(row), side.traits.of_row[row], srid, name);
    NullableDatum result = not_null(geometry);
    if (StoredGeometry(payload(geometry)).type() == GeometryType::collection) {
        // The polygons of a valid collection may overlap. They must be valid before they can be united.
        result = invalid_.replacement(tools(), geometry, side.first_row + row, name).value_or(result);
        if (!result.isnull) result.value = tools().unite_polygons(result.value, name);
    }
    side.geometries.replace(row, result);
}

void Matching::make_layer(Side& side) {
    const GeometryValues& geometries = side.geometries;
    // Reading a row's size costs a cache miss, so this stops as soon as the job is known to need threads.
    double seconds = parse_seconds_per_row * static_cast<double>(geometries.size());
    for (std::size_t row = 0; row < geometries.size() && is_too_small_for_threads({.cpu_seconds = seconds});
         ++row) {
        if (geometries.is_null(row)) continue;
        seconds += parse_seconds_per_byte * static_cast<double>(payload(geometries.value(row)).size());
    }
    side.layer = {};
    call_.run_on_cpu(seconds, [&](Cpu& cpu) {
        cpu.job().enter("reading polygons");
        geometry::ShapeStore shapes;
        shapes.append(cpu, geometries.size(), [&](std::size_t row, geometry::PathVisitor visit) {
            if (!geometries.is_null(row)) for_each_ring(geometries.geometry(row), visit);
        });
        side.layer = cocluster::make_layer(cpu, std::move(shapes));
    });
}

cocluster::MatchRequest Matching::request() const {
    return {.a = sides_[0].layer, .b = sides_[1].layer, .min_overlap = options_.min_overlap};
}

cocluster::ClustersResult Matching::find_clusters() {
    return solve_with_valid_polygons(cocluster::ClustersRequest{request()});
}

cocluster::OverlapsResult Matching::find_overlaps() {
    return solve_with_valid_polygons(cocluster::OverlapsRequest{request()});
}

Vector<double> Matching::areas() const {
    constexpr double seconds_per_row = 5e-9;
    const std::size_t a_rows = sides_[0].layer.rows();
    Vector<double> areas(a_rows + sides_[1].layer.rows());
    call_.run_on_cpu(seconds_per_row * static_cast<double>(areas.size()), [&](Cpu& cpu) {
        cpu.for_each(areas.size(), [&](std::size_t row) {
            areas[row] = row < a_rows ? sides_[0].layer.area(row) : sides_[1].layer.area(row - a_rows);
        });
    });
    return areas;
}

void Matching::replace_invalid(std::span<const Index> possibly_invalid) {
    std::array<bool, 2> has_changed{};
    for_each_with_tools("checking suspect polygons", possibly_invalid.size(), [&](std::size_t i) {
        const std::size_t which = possibly_invalid[i] < sides_[1].first_row ? 0 : 1;
        Side& side = sides_[which];
        const std::size_t row = possibly_invalid[i] - side.first_row;
        const auto name = [&] { return side.geometries.describe(row); };
        if (side.layer.is_out_of_range(row)) {
            throw Error(
                sqlstate::numeric_value_out_of_range,
                concat(name(), " has a coordinate of more than ", geometry::max_coordinate, " in size"));
        }
        if (const auto other =
                invalid_.replacement(tools(), side.geometries.value(row), possibly_invalid[i], name)) {
            side.geometries.replace(row, *other);
            has_changed[which] = true;
        }
    });
    if (has_changed[0]) make_layer(sides_[0]);
    if (has_changed[1]) make_layer(sides_[1]);
}

}  // namespace shoal::pg
