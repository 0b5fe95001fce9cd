#include "pg/functions/cocluster/matching.hpp"

#include <algorithm>
#include <chrono>

#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

// Layers that span the globe often reach a little beyond 180 degrees.
constexpr double longitude_tolerance = 1e-6;

// Returns true if parts of the layers would meet after one of them has moved by 360 degrees. Coordinates that
// cannot be degrees, whatever the SRID says, are left alone.
bool meet_after_wrapping(const geometry::Rectangle& a, const geometry::Rectangle& b) {
    const auto meets_moved_west = [](const geometry::Rectangle& east, const geometry::Rectangle& west) {
        return east.high[0] - 360 > west.low[0] + longitude_tolerance && east.low[0] - 360 < west.high[0];
    };
    constexpr geometry::Rectangle degrees{{-540, -91}, {540, 91}};
    return (meets_moved_west(a, b) || meets_moved_west(b, a)) && degrees.covers(a) && degrees.covers(b);
}

// Throws for the first row that is a point or a line.
LayerTraits polygon_traits(const Call& call, const GeometryValues& geometries) {
    LayerTraits traits = traits_of(call, geometries, [](const GeometryTraits& row) {
        return row.is_plain() && !row.crosses_antimeridian;
    });
    for (const Index row : traits.notable_rows) {
        if (!traits.of_row[row].is_point_or_line()) continue;
        throw Error(
            sqlstate::invalid_parameter_value,
            concat(geometries.describe(row), " is a ", name_of(traits.of_row[row].type), ", not a polygon"),
            "Leave out points and lines with ST_Dimension(geom) = 2. To match lines, use "
            "st_gpu_line_matches.");
    }
    return traits;
}

std::string box_text(const geometry::Rectangle& box) {
    return concat("BOX(", box.low[0], " ", box.low[1], ",", box.high[0], " ", box.high[1], ")");
}

}  // namespace

double read_min_overlap(NullableDatum argument) {
    return read_number(
        argument, "min_overlap", [](double x) { return x >= 0 && x <= 1; }, "from 0 to 1",
        "It is a fraction of the smaller polygon's area: for 30%, give 0.3.");
}

Matching::Matching(Call& call, GeometryValues& a, GeometryValues& b, const MatchOptions& options)
    : call_(call),
      options_(options),
      sides_{Side{a, 0, polygon_traits(call, a), {}}, Side{b, a.size(), polygon_traits(call, b), {}}},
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

void Matching::notice_apart(double reach) {
    const geometry::Rectangle& a = sides_[0].layer.extent;
    const geometry::Rectangle& b = sides_[1].layer.extent;
    if (area_of(a) == 0 || area_of(b) == 0 || a.widened(reach).meets(b)) return;
    call_.notice_once("layers apart",
                      concat("the layers do not meet: a lies in ", box_text(a), ", and b in ", box_text(b)),
                      "Check their SRIDs. If x and y of one layer are swapped, use ST_FlipCoordinates.");
}

// Brings all longitudes into the range from -180 to 180.
void Matching::wrap_longitudes(Side& side) {
    constexpr geometry::Rectangle usual{{-180 - longitude_tolerance, -infinity},
                                        {180 + longitude_tolerance, infinity}};
    if (usual.covers(side.layer.extent)) return;
    for_each_with_tools("wrapping longitudes", side.geometries.size(), [&](std::size_t row) {
        if (side.geometries.is_null(row)) return;
        const geometry::Rectangle box = side.geometries.geometry(row).box();
        if (usual.covers(box)) return;
        const auto name = [&] { return side.geometries.describe(row); };
        NullableDatum value = not_null(side.geometries.value(row));
        // Only a valid polygon can be cut.
        if (usual.meets(box))
            value = invalid_.replacement(tools(), value.value, side.first_row + row, name).value_or(value);
        if (!value.isnull) value.value = tools().wrap_longitudes(value.value, box, name);
        side.geometries.replace(row, value);
    });
    make_layer(side);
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

void Matching::load(int srid, double reach) {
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
    if (meet_after_wrapping(sides_[0].layer.extent, sides_[1].layer.extent) && is_longitude_latitude(srid)) {
        for (Side& side : sides_) wrap_longitudes(side);
    }
    notice_apart(reach);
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
    double seconds = seconds_per::shape * static_cast<double>(geometries.size());
    for (std::size_t row = 0; row < geometries.size() && is_too_small_for_threads({.cpu_seconds = seconds});
         ++row) {
        if (geometries.is_null(row)) continue;
        seconds += seconds_per::parsed_byte * static_cast<double>(payload(geometries.value(row)).size());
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
    const std::size_t a_rows = sides_[0].layer.rows();
    return call_.tabulate(
        a_rows + sides_[1].layer.rows(), seconds_per::moved_row, [&](std::size_t row) -> double {
            return row < a_rows ? sides_[0].layer.area(row) : sides_[1].layer.area(row - a_rows);
        });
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
