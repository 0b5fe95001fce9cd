#include "pg/functions/points/geometry_input.hpp"

#include <atomic>
#include <cmath>

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"
#include "spatial/boxes/path_order.hpp"

namespace shoal::pg {
namespace {

using geometry::PathView;
using geometry::Point;
using Kind = GeometryInput::Kind;

constexpr Point isolated{infinity, infinity};
constexpr double suspicious_degrees = 10;

// The first value stands for the others.
double seconds_per_row(Values values) {
    return seconds_per::point + (values[0].isnull ? 0
                                                  : seconds_per::parsed_byte *
                                                        static_cast<double>(payload(values[0].value).size()));
}

bool is_finite(Point point) {
    return std::isfinite(point.x) && std::isfinite(point.y);
}

// What a first walk over a geometry learns. A geometry that is near nothing has no vertices.
struct VertexSummary {
    std::size_t count = 0;
    Point last = isolated;
    bool is_infinite = false;

    bool is_shape() const { return count > 1; }

    void add(const PathView& path) {
        for (std::size_t i = 0; i < path.size; ++i, ++count) {
            last = path[i];
            if (is_finite(last)) continue;
            is_infinite = true;
            if (std::isnan(last.x) || std::isnan(last.y)) {
                throw Error(sqlstate::data_exception,
                            concat("vertex ", count + 1, ", (", last.x, " ", last.y, "), has a NaN"),
                            "Leave such rows out, or make their geometry NULL.");
            }
        }
    }
};

VertexSummary summary_by_walking(const StoredGeometry& geometry, Kind kind, int srid) {
    if (geometry.srid() != srid) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat("SRID ", geometry.srid(), " differs from the earlier rows' SRID ", srid),
                    "Bring all rows into one SRID with ST_Transform or ST_SetSRID.");
    }
    VertexSummary summary;
    geometry.for_each_path([&](const PathView& path) { summary.add(path); });
    if (summary.is_shape() && kind != Kind::geometry) {
        const bool is_geography = kind == Kind::geography_points;
        throw Error(sqlstate::invalid_parameter_value,
                    concat(is_geography ? "geography" : "geometry for this function",
                           " must be a point, not a ", name_of(geometry.type())),
                    is_geography
                        ? "Project it with ST_Transform(geog::geometry, srid), or take its ST_Centroid."
                        : "Take its ST_Centroid or ST_PointOnSurface.");
    }
    return summary.is_infinite ? VertexSummary() : summary;
}

// Throws unless the geometry is of that kind and SRID.
inline VertexSummary summary_of(const StoredGeometry& geometry, Kind kind, int srid) {
    if (geometry.type() == GeometryType::point && geometry.srid() == srid) {
        if (const PathView path = geometry.path(); path.size == 1 && is_finite(path[0])) return {1, path[0]};
    }
    return summary_by_walking(geometry, kind, srid);
}

}  // namespace

void GeometryInput::add(const Call& call, const InputBlock& input) {
    const Detoasted detoasted(call, input.values, input.block.size);
    const Values values = detoasted.values();
    if (!srid_)
        input.for_first_selected(
            [&](std::size_t i) { srid_ = StoredGeometry(payload(values[i].value)).srid(); });
    if (!has_shapes() && !add_points(call, input, values)) turn_points_into_shapes(call);
    if (has_shapes()) add_shapes(call, input, values);
    rows_ = input.selection.selected();
}

bool GeometryInput::add_points(const Call& call, const InputBlock& input, Values values) {
    grow(coordinates_, 2 * input.selection.selected(), 2 * input.most_selected());
    std::atomic<bool> are_all_points = true;
    input.for_each_selected(
        call, seconds_per_row(values), [&](std::size_t i, Index position, bool is_isolated) {
            const VertexSummary summary = summary_of(StoredGeometry(payload(values[i].value)), kind_, *srid_);
            if (summary.is_shape() && are_all_points) are_all_points = false;
            const Point point = is_isolated ? isolated : summary.last;
            coordinates_[2 * std::size_t{position}] = point.x;
            coordinates_[2 * std::size_t{position} + 1] = point.y;
        });
    return are_all_points;
}

void GeometryInput::turn_points_into_shapes(const Call& call) {
    call.run_on_cpu(rows_, seconds_per::point, [&](Cpu& cpu) {
        shapes_.emplace().append(cpu, rows_, [&](std::size_t row, geometry::PathVisitor visit) {
            const Point point{coordinates_[2 * row], coordinates_[2 * row + 1]};
            if (is_finite(point)) visit(PathView::of({&point, 1}, geometry::PathRole::point));
        });
    });
    coordinates_ = Vector<double>();
}

void GeometryInput::add_shapes(const Call& call, const InputBlock& input, Values values) {
    const auto stored = [&](std::size_t i) { return StoredGeometry(payload(values[i].value)); };
    // For each new row, this is its place in the block, or no_index if it is near nothing.
    Vector<Index> sources(input.selection.selected() - rows_);
    const double seconds = seconds_per_row(values);
    input.for_each_selected(call, seconds, [&](std::size_t i, Index position, bool is_isolated) {
        const bool has_vertices = summary_of(stored(i), kind_, *srid_).count > 0;
        sources[position - rows_] = has_vertices && !is_isolated ? static_cast<Index>(i) : no_index;
    });
    call.run_on_cpu(sources.size(), 2 * seconds, [&](Cpu& cpu) {
        geometry::ShapeStore& shapes = shapes_.value();
        shapes.truncate(rows_);  // A job that an interrupt has stopped may run again.
        shapes.append(cpu, sources.size(), [&](std::size_t row, geometry::PathVisitor visit) {
            if (sources[row] != no_index) stored(sources[row]).for_each_path(visit);
        });
        spatial::sort_paths(cpu, shapes, rows_);
    });
}

spatial::Points GeometryInput::points() const {
    spatial::Points points{.doubles = coordinates_};
    if (kind_ == Kind::geography_points && srid_) points.spheroid = srids_.spheroid(*srid_);
    return points;
}

spatial::PointsOrShapes GeometryInput::rows() const {
    if (shapes_) return shapes_->view();
    return points();
}

void GeometryInput::unify(const Call& call, GeometryInput& a, GeometryInput& b) {
    if (a.srid_ && b.srid_ && *a.srid_ != *b.srid_) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat("SRID ", *a.srid_, " of a differs from SRID ", *b.srid_, " of b"),
                    "Pass a view that brings one table into the other's SRID with ST_Transform.");
    }
    if (a.has_shapes() != b.has_shapes()) (a.has_shapes() ? b : a).turn_points_into_shapes(call);
}

void GeometryInput::notice_degrees(Call& call, std::string_view name, double distance) const {
    if (distance < suspicious_degrees || !is_in_degrees()) return;
    call.notice_once("distances in degrees",
                     concat(name, " ", distance, " is in degrees, because the SRID is ", srid_.value_or(0)),
                     "For metres, cast the geometry to geography.");
}

void GeometryInput::notice_ranks_in_degrees(Call& call) const {
    if (!is_in_degrees()) return;
    call.notice_once("distances in degrees",
                     concat("distances are in degrees, because the SRID is ", srid_.value_or(0)),
                     has_shapes() ? "For metres, project the geometry with ST_Transform."
                                  : "For metres, cast the geometry with ::geography. The nearest rows in "
                                    "degrees need not be the nearest in metres.");
}

}  // namespace shoal::pg
