#include "pg/dbscan/geometry_input.hpp"

#include <cmath>
#include <functional>

namespace shoal::pg {
namespace {

using geometry::Point;
using geometry::Vertex;
using Kind = GeometryInput::Kind;

constexpr Point isolated{infinity, infinity};
constexpr double suspicious_degrees = 10;
constexpr double parse_seconds_per_byte = 1e-9;

bool is_finite(Point point) {
    return std::isfinite(point.x) && std::isfinite(point.y);
}

// What a first walk learns. A geometry that is near nothing has no vertices.
struct Survey {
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

Survey survey_by_walking(const StoredGeometry& geometry, Kind kind, int srid) {
    if (geometry.srid() != srid) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat("SRID ", geometry.srid(), " differs from the earlier rows' SRID ", srid),
                    "Bring all rows into one SRID with ST_Transform or ST_SetSRID.");
    }
    Survey survey;
    geometry.walk(survey);
    if (survey.is_shape() && kind != Kind::geometry) {
        const bool is_geography = kind == Kind::geography_points;
        throw Error(sqlstate::invalid_parameter_value,
                    concat(is_geography ? "geography" : "geometry for k-distances",
                           " must be a point, not a ", name_of(geometry.type())),
                    is_geography
                        ? "Project it with ST_Transform(geog::geometry, srid), or take its ST_Centroid."
                        : "Take its ST_Centroid or ST_PointOnSurface.");
    }
    return survey.is_infinite ? Survey() : survey;
}

// Throws unless the geometry is of that kind and SRID.
inline Survey survey_of(const StoredGeometry& geometry, Kind kind, int srid) {
    if (geometry.type() == GeometryType::point && geometry.srid() == srid) {
        if (const Vertices vertices = geometry.vertices(); vertices.size() == 1) {
            const Point point{vertices.x(0), vertices.y(0)};
            if (is_finite(point)) return {1, point};
        }
    }
    return survey_by_walking(geometry, kind, srid);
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

// `shape` has as many vertices as the geometry's survey counted.
void write_shape(const StoredGeometry& stored, std::span<Vertex> shape) {
    ShapeBuilder builder{geometry::ShapeWriter(shape)};
    if (!shape.empty()) stored.walk(builder);
}

}  // namespace

GeometryInput::GeometryInput(Kind kind, std::size_t most_rows, SridCache& srids)
    : kind_(kind), srids_(srids) {
    coordinates_.reserve(2 * most_rows);
}

void GeometryInput::add(Datum value, bool is_isolated) {
    const StoredGeometry geometry(payload(value));
    if (!srid_) srid_ = geometry.srid();
    Survey survey = survey_of(geometry, kind_, *srid_);
    if (is_isolated) survey = Survey();
    if (survey.is_shape() && !has_shapes()) begin_shapes();
    if (has_shapes()) {
        write_shape(geometry, append_shape(survey.count));
    } else {
        coordinates_.push_back(survey.last.x);
        coordinates_.push_back(survey.last.y);
    }
}

std::span<Vertex> GeometryInput::append_shape(std::size_t size) {
    const std::size_t start = vertices_.size();
    geometry::check_vertex_count(start + size);
    if (start + size > vertices_.capacity()) {
        // Moving the vertices can take long, so it is done in pieces between which a cancel is noticed.
        constexpr std::size_t piece = 1 << 20;
        Vector<Vertex> larger;
        larger.reserve(start + std::max(size, start));
        larger.resize(start);
        for (std::size_t first = 0; first < start; first += piece) {
            std::copy_n(&vertices_[first], std::min(piece, start - first), &larger[first]);
            check_for_interrupts();
        }
        vertices_ = std::move(larger);
    }
    vertices_.resize(start + size);
    starts_.push_back(static_cast<Index>(start + size));
    return std::span(vertices_).last(size);
}

void GeometryInput::begin_shapes() {
    starts_.push_back(0);
    vertices_.reserve(coordinates_.size() / 2);
    for (std::size_t i = 0; i < coordinates_.size(); i += 2) {
        const Point point{coordinates_[i], coordinates_[i + 1]};
        const std::size_t size = is_finite(point) ? 1 : 0;
        geometry::ShapeWriter(append_shape(size)).add_line(size, [&](std::size_t /*i*/) { return point; });
        check_for_interrupts();
    }
    coordinates_ = Vector<double>();
}

void GeometryInput::add_all(const Call& call, const TableValues& values) {
    if (values.size() == 0) return;
    values.read(0, [&](Datum value) { srid_ = StoredGeometry(payload(value)).srid(); });
    const auto bytes = static_cast<double>(values.size() * payload(values[0]).size());
    call.run_on_cpu(parse_seconds_per_byte * bytes, [&](Cpu& cpu) {
        cpu.job().enter("reading geometries");
        if (!add_all_points(cpu, values)) add_all_shapes(cpu, values);
    });
}

bool GeometryInput::add_all_points(Cpu& cpu, const TableValues& values) {
    std::size_t first_shape = values.size();
    coordinates_.resize(2 * values.size());
    values.parse_all(cpu, [&](std::size_t i, Datum value) {
        if (i > atomic::load(first_shape)) return;
        const Survey survey = survey_of(StoredGeometry(payload(value)), kind_, *srid_);
        if (survey.is_shape()) atomic::min(first_shape, i);
        coordinates_[2 * i] = survey.last.x;
        coordinates_[2 * i + 1] = survey.last.y;
    });
    return first_shape == values.size();
}

void GeometryInput::add_all_shapes(Cpu& cpu, const TableValues& values) {
    coordinates_ = Vector<double>();
    starts_.resize(values.size() + 1);
    starts_.back() = 0;
    values.parse_all(cpu, [&](std::size_t i, Datum value) {
        starts_[i] = static_cast<Index>(survey_of(StoredGeometry(payload(value)), kind_, *srid_).count);
    });
    const auto size_of = [&](std::size_t i) { return starts_[i]; };
    geometry::check_vertex_count(cpu.reduce(values.size(), std::size_t{0}, size_of, std::plus()));
    vertices_.resize(cpu.exclusive_scan(starts_));
    values.parse_all(cpu, [&](std::size_t i, Datum value) {
        write_shape(StoredGeometry(payload(value)),
                    std::span(vertices_).subspan(starts_[i], starts_[i + 1] - starts_[i]));
    });
}

dbscan::Points GeometryInput::points() const {
    dbscan::Points points{.doubles = coordinates_};
    if (kind_ == Kind::geography_points && srid_) points.spheroid = srids_.spheroid(*srid_);
    return points;
}

Vector<dbscan::Label> GeometryInput::cluster(Call& call, const dbscan::Density& density) const {
    if (kind_ == Kind::geometry && density.eps >= suspicious_degrees && srid_ &&
        srids_.is_in_degrees(*srid_)) {
        call.notice_once("eps in degrees",
                         concat("eps ", density.eps, " is in degrees, because the SRID is ", *srid_),
                         "For metres, cast the geometry to geography.");
    }
    dbscan::ClusterRequest request{points(), density};
    if (has_shapes()) request.rows = dbscan::Shapes{vertices_, starts_};
    return call.run(estimate(request), [&](auto& device) { return solve(device, request); }).labels;
}

}  // namespace shoal::pg
