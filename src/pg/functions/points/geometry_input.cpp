#include "pg/functions/points/geometry_input.hpp"

#include <atomic>
#include <cmath>

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"
#include "spatial/boxes/path_order.hpp"

namespace shoal::pg {
namespace {

using geometry::Point;
using geometry::Vertex;
using Kind = GeometryInput::Kind;

constexpr Point isolated{infinity, infinity};
constexpr double suspicious_degrees = 10;
constexpr double point_seconds = 10e-9;

// The first value stands for the others.
double seconds_per_row(Values values) {
    constexpr double seconds_per_byte = 0.5e-9;
    return point_seconds +
           (values[0].isnull ? 0 : seconds_per_byte * static_cast<double>(payload(values[0].value).size()));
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

    void enter(GeometryType /*type*/) {}
    void leave(GeometryType /*type*/) {}
    void vertices(GeometryType /*type*/, const Vertices& vertices) {
        for (std::size_t i = 0; i < vertices.size(); ++i, ++count) {
            last = {vertices.x(i), vertices.y(i)};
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
    geometry.walk(summary);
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
        if (const Vertices vertices = geometry.vertices(); vertices.size() == 1) {
            const Point point{vertices.x(0), vertices.y(0)};
            if (is_finite(point)) return {1, point};
        }
    }
    return summary_by_walking(geometry, kind, srid);
}

struct ShapeBuilder {
    geometry::ShapeWriter writer;

    static bool is_polygon(GeometryType type) {
        return type == GeometryType::polygon || type == GeometryType::curve_polygon;
    }
    void enter(GeometryType type) {
        if (is_polygon(type)) writer.begin_polygon();
    }
    void leave(GeometryType type) {
        if (is_polygon(type)) writer.end_polygon();
    }
    void vertices(GeometryType type, const Vertices& vertices) {
        const auto point_at = [&](std::size_t i) { return Point{vertices.x(i), vertices.y(i)}; };
        if (type == GeometryType::circular_string) return writer.add_arcs(vertices.size(), point_at);
        if (type == GeometryType::triangle) writer.begin_polygon();
        writer.add_line(vertices.size(), point_at);
        if (type == GeometryType::triangle) writer.end_polygon();
    }
};

// `shape` has as many vertices as the geometry's summary counted.
void write_shape(const StoredGeometry& stored, std::span<Vertex> shape) {
    ShapeBuilder builder{geometry::ShapeWriter(shape)};
    if (!shape.empty()) stored.walk(builder);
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

std::span<Vertex> GeometryInput::shape(std::size_t row) {
    return std::span(vertices_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
}

void GeometryInput::turn_points_into_shapes(const Call& call) {
    const auto point_at = [&](std::size_t row) {
        return Point{coordinates_[2 * row], coordinates_[2 * row + 1]};
    };
    const auto for_each_point = [&](const auto& body) {
        call.run_on_cpu(point_seconds * static_cast<double>(rows_),
                        [&](Cpu& cpu) { cpu.for_each(rows_, body); });
    };
    starts_.resize(rows_ + 1);
    for_each_point([&](std::size_t row) { starts_[row] = is_finite(point_at(row)) ? 1 : 0; });
    allocate_vertices(call, 0, false);
    for_each_point([&](std::size_t row) {
        geometry::ShapeWriter(shape(row)).add_line(shape(row).size(), [&](std::size_t /*i*/) {
            return point_at(row);
        });
    });
    coordinates_ = Vector<double>();
}

void GeometryInput::add_shapes(const Call& call, const InputBlock& input, Values values) {
    const auto stored = [&](std::size_t i) { return StoredGeometry(payload(values[i].value)); };
    grow(starts_, input.selection.selected() + 1, input.most_selected() + 1);
    input.for_each_selected(call, seconds_per_row(values),
                            [&](std::size_t i, Index position, bool is_isolated) {
                                const std::size_t vertices = summary_of(stored(i), kind_, *srid_).count;
                                starts_[position] = is_isolated ? 0 : static_cast<Index>(vertices);
                            });
    allocate_vertices(call, rows_, input.block.end() == input.rows.size());
    input.for_each_selected(call, seconds_per_row(values),
                            [&](std::size_t i, Index position, bool /*is_isolated*/) {
                                write_shape(stored(i), shape(position));
                            });
    call.run_on_cpu(point_seconds * static_cast<double>(vertices_.size() - starts_[rows_]), [&](Cpu& cpu) {
        const auto sort = [&](std::size_t i) { spatial::sort_paths(cpu, shape(rows_ + i)); };
        cpu.for_each(input.selection.selected() - rows_, sort, 64);
    });
}

void GeometryInput::allocate_vertices(const Call& call, std::size_t first, bool is_last_block) {
    const std::size_t before = vertices_.size();
    std::size_t total = before;
    starts_.back() = 0;
    for (Index& start : std::span(starts_).subspan(first))
        total += std::exchange(start, static_cast<Index>(total));
    geometry::check_vertex_count(total);
    if (total > vertices_.capacity()) {
        // Moving the vertices can take long, and the vector's own move could not be cancelled.
        Vector<Vertex> larger(is_last_block ? total : std::max(total, 2 * before));
        call.run_on_cpu(point_seconds * static_cast<double>(before), [&](Cpu& cpu) {
            cpu.for_each(before, [&](std::size_t i) { larger[i] = vertices_[i]; });
        });
        vertices_ = std::move(larger);
    }
    vertices_.resize(total);
}

dbscan::Points GeometryInput::points() const {
    dbscan::Points points{.doubles = coordinates_};
    if (kind_ == Kind::geography_points && srid_) points.spheroid = srids_.spheroid(*srid_);
    return points;
}

std::variant<dbscan::Points, dbscan::Shapes> GeometryInput::rows() const {
    if (has_shapes()) return dbscan::Shapes{vertices_, starts_};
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
    if (kind_ == Kind::geography_points || distance < suspicious_degrees || !srid_ ||
        !srids_.is_in_degrees(*srid_))
        return;
    call.notice_once("eps in degrees",
                     concat(name, " ", distance, " is in degrees, because the SRID is ", *srid_),
                     "For metres, cast the geometry to geography.");
}

Vector<dbscan::Label> GeometryInput::cluster(Call& call, const dbscan::Density& density) const {
    notice_degrees(call, "eps", density.eps);
    return call.run(dbscan::ClusterRequest{rows(), density}).labels;
}

}  // namespace shoal::pg
