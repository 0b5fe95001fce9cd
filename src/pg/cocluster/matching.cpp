#include "pg/cocluster/matching.hpp"

#include <algorithm>
#include <chrono>

#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

constexpr double parse_seconds_per_row = 100e-9;
constexpr double parse_seconds_per_byte = 0.5e-9;

struct RingReader {
    cocluster::RingVisitor visit;
    bool has_shell = false;

    void enter(GeometryType /*type*/) { has_shell = false; }
    void leave(GeometryType /*type*/) {}
    void vertices(GeometryType type, const Vertices& ring) {
        if (type != GeometryType::polygon) return;
        visit({ring.data(), ring.size(), ring.vertex_bytes(), std::exchange(has_shell, true)});
    }
};

void check_projectable(const Shapes& shapes, std::size_t row, int from, int to) {
    if (from != 0 && to != 0) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat("cannot project ", shapes.describe(row), " from SRID ", from, " to SRID ", to),
                "SRID 0 is no known coordinate system. Declare the true one with ST_SetSRID or "
                "UpdateGeometrySRID.");
}

[[noreturn]] void reject_antimeridian(const Shapes& shapes, std::size_t row) {
    throw Error(sqlstate::invalid_parameter_value, concat(shapes.describe(row), " crosses the antimeridian"),
                "Set srid to a projection that is continuous there, such as 3832 or 8859 for the Pacific.");
}

}  // namespace

Matching::Matching(Call& call, Shapes& a, Shapes& b, const MatchOptions& options)
    : call_(call), options_(options), sides_{Side{a, survey(call, a), {}}, Side{b, survey(call, b), {}}} {}

void Matching::load_projecting() {
    std::optional<int> srid = options_.srid;
    for (const Side& side : sides_) {
        if (!srid) srid = only_srid(side.shapes, side.survey, "Set srid to the one to measure areas in.");
    }
    bool is_in_degrees = false;
    for (const Side& side : sides_) {
        for (const Index row : side.survey.samples) {
            const Form& form = side.survey.forms[row];
            const bool is_projected = form.srid != srid;
            if (is_projected) check_projectable(side.shapes, row, form.srid, srid.value_or(0));
            const auto name = [&] { return side.shapes.describe(row); };
            if (form.crosses_antimeridian &&
                (!is_projected || !options_.srid || tools().tears(form, *options_.srid, name))) {
                reject_antimeridian(side.shapes, row);
            }
            is_in_degrees |= side.shapes.is_geography() && !is_projected;
        }
    }
    if (is_in_degrees && !options_.srid) {
        call_.notice_once("square degrees",
                          "geography is read as longitude and latitude, so areas are square degrees",
                          "For square metres, set srid to a projection, such as the equal-area 6933.");
    }
    load(srid.value_or(0));
}

void Matching::load_in_one_srid() {
    const std::string hint = "Bring all rows to one SRID with ST_Transform.";
    const auto a = only_srid(sides_[0].shapes, sides_[0].survey, hint);
    const auto b = only_srid(sides_[1].shapes, sides_[1].survey, hint);
    if (a && b && a != b) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat("rows where is_b is false have SRID ", *a, ", but the others have SRID ", *b),
                    hint);
    }
    load(a.value_or(b.value_or(0)));
}

void Matching::for_each_with_tools(const char* phase, std::size_t n, FunctionRef<void(std::size_t)> step) {
    using Clock = std::chrono::steady_clock;
    tools();  // made outside the scratch context
    const ScratchContext scratch;
    const auto interval = progress_interval();
    auto reported = Clock::now();
    for (std::size_t i = 0; i < n; ++i) {
        step(i);
        scratch.reset();
        check_for_interrupts();
        if (interval.count() == 0 || Clock::now() - reported < interval) continue;
        report(NOTICE, concat(call_.name(), ": ", phase, ", ", 100 * i / n, "% done"));
        reported = Clock::now();
    }
}

void Matching::load(int srid) {
    for (Side& side : sides_) {
        const auto is_ready = [&](std::size_t row) {
            const Form& form = side.survey.forms[row];
            return !form.has_vertices || (form.is_plain() && form.srid == srid);
        };
        if (!std::ranges::all_of(side.survey.samples, is_ready)) {
            for_each_with_tools("converting polygons", side.shapes.size(), [&](std::size_t row) {
                if (!is_ready(row)) convert(side, row, srid);
            });
        }
        side.survey = {};
        parse(side);
    }
}

void Matching::convert(Side& side, std::size_t row, int srid) {
    const auto name = [&] { return side.shapes.describe(row); };
    const Datum geometry = tools().flatten(side.shapes.value(row), side.survey.forms[row], srid, name);
    NullableDatum result = not_null(geometry);
    if (StoredGeometry(payload(geometry)).type() == GeometryType::collection) {
        // A valid collection's polygons may overlap, and invalid ones cannot be united.
        result = stand_in(side, row, geometry).value_or(result);
        if (!result.isnull) result.value = tools().unite_polygons(result.value, name);
    }
    side.shapes.replace(row, result);
}

void Matching::parse(Side& side) {
    const Shapes& shapes = side.shapes;
    // Enough rows are a job for threads whatever their size, which takes a cache miss each to learn.
    double seconds = parse_seconds_per_row * static_cast<double>(shapes.size());
    for (std::size_t row = 0; row < shapes.size() && is_too_small_for_threads({.cpu_seconds = seconds});
         ++row) {
        if (shapes.is_null(row)) continue;
        seconds += parse_seconds_per_byte * static_cast<double>(payload(shapes.value(row)).size());
    }
    side.layer = {};
    call_.run_on_cpu(seconds, [&](Cpu& cpu) {
        cpu.job().enter("reading polygons");
        side.layer =
            cocluster::make_layer(cpu, shapes.size(), [&](std::size_t row, cocluster::RingVisitor visit) {
                RingReader reader{visit};
                if (!shapes.is_null(row)) shapes.geometry(row).walk(reader);
            });
    });
}

template <class Find>
auto Matching::screened(const Find& find) {
    cocluster::Input input{sides_[0].layer, sides_[1].layer, options_.min_overlap};
    const Cost cost =
        cocluster::estimate_match(static_cast<double>(input.a.rows() + input.b.rows()),
                                  static_cast<double>(input.a.points.size() + input.b.points.size()));
    const auto run = [&] { return call_.run(cost, [&](auto& device) { return find(device, input); }); };
    auto outcome = run();
    if (const auto* suspects = std::get_if<cocluster::Suspects>(&outcome)) {
        settle(*suspects);
        input.is_valid = true;
        outcome = run();
    }
    report_invalid();
    return std::get<1>(std::move(outcome));
}

cocluster::Clusters Matching::find_clusters() {
    return screened([](auto& device, const auto& input) { return cocluster::find_clusters(device, input); });
}

cocluster::Overlaps Matching::find_overlaps() {
    return screened([](auto& device, const auto& input) { return cocluster::find_overlaps(device, input); });
}

void Matching::settle(const cocluster::Suspects& suspects) {
    std::array<bool, 2> has_changed{};
    for_each_with_tools("checking suspect polygons", suspects.rows.size(), [&](std::size_t i) {
        const std::size_t a_rows = sides_[0].shapes.size();
        const std::size_t which = suspects.rows[i] < a_rows ? 0 : 1;
        const std::size_t row = suspects.rows[i] - which * a_rows;
        Side& side = sides_[which];
        if (side.layer.polygons[row].fault == cocluster::Fault::out_of_range) {
            throw Error(sqlstate::numeric_value_out_of_range,
                        concat(side.shapes.describe(row), " has a coordinate of more than ",
                               cocluster::max_coordinate, " in size"));
        }
        if (const auto other = stand_in(side, row, side.shapes.value(row))) {
            side.shapes.replace(row, *other);
            has_changed[which] = true;
        }
    });
    if (has_changed[0]) parse(sides_[0]);
    if (has_changed[1]) parse(sides_[1]);
}

std::optional<NullableDatum> Matching::stand_in(const Side& side, std::size_t row, Datum geometry) {
    const auto name = [&] { return side.shapes.describe(row); };
    const auto fault = tools().fault_in(geometry, name);
    if (!fault) return std::nullopt;
    if (options_.on_invalid == OnInvalid::error) {
        throw Error(sqlstate::invalid_parameter_value, concat(name(), " is not a valid polygon"),
                    "Set on_invalid to 'repair' or 'skip', or fix it with ST_MakeValid.",
                    concat("PostGIS reports: ", *fault, "."));
    }
    const std::pair place(&side, row);
    first_invalid_ = invalid_rows_++ == 0 ? place : std::min(first_invalid_, place);
    if (options_.on_invalid == OnInvalid::skip) return null_datum;
    return not_null(tools().repair(geometry, name));
}

void Matching::report_invalid() {
    if (invalid_rows_ == 0) return;
    const char* action = options_.on_invalid == OnInvalid::skip ? "skipped" : "repaired";
    call_.notice_once(action,
                      concat(action, " ", invalid_rows_,
                             invalid_rows_ == 1 ? " invalid polygon: " : " invalid polygons, starting with ",
                             first_invalid_.first->shapes.describe(first_invalid_.second)));
}

}  // namespace shoal::pg
