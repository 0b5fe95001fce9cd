#include "pg/functions/lines/line_table.hpp"

#include <algorithm>

#include "pg/postgis/new_geometry.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

bool is_line_or_collection(const GeometryTraits& traits) {
    using enum GeometryType;
    return traits.type == collection ||
           (traits.is_point_or_line() && traits.type != point && traits.type != multi_point);
}

}  // namespace

LineTable::LineTable(Call& call, const LayerTable& table, IdType id_type)
    : call_(call),
      rows_(table.read(call, id_type, table.geometry.expression())),
      traits_(traits_of(call, rows_.geometries, [](const GeometryTraits& row) {
          return is_line_or_collection(row) && !row.has_curves;
      })) {
    for (const Index row : traits_.notable_rows) {
        if (is_line_or_collection(traits_.of_row[row])) continue;
        throw Error(sqlstate::invalid_parameter_value,
                    concat(ids()->describe(row), " is a ", name_of(traits_.of_row[row].type), ", not a line"),
                    "Leave out points and polygons with ST_Dimension(geom) = 1. To match polygons, use "
                    "st_gpu_cocluster or st_gpu_changes.");
    }
}

bool LineTable::any_notable(FunctionRef<bool(const GeometryTraits&)> test) const {
    return std::ranges::any_of(traits_.notable_rows, [&](Index row) { return test(traits_.of_row[row]); });
}

std::optional<int> LineTable::only_srid() const {
    return pg::only_srid(rows_.geometries, traits_, "Set srid to the one to measure distances in.");
}

void LineTable::stroke_curves() {
    GeometryTools tools;
    for_each_on_backend(0, ids()->size(), [&](std::size_t row) {
        const GeometryTraits& traits = traits_.of_row[row];
        if (!traits.has_curves) return;
        const auto name = [&] { return ids()->describe(row); };
        rows_.geometries.replace(
            row, not_null(tools.flatten(rows_.geometries.value(row), traits, traits.srid, name)));
    });
}

// Fractions refer to the lines as they are stored, so the projected points are kept beside those.
Vector<geometry::Point> LineTable::project(const geometry::Shapes& stored, int srid) const {
    GeometryTools tools;
    Vector<geometry::Point> points(stored.points.size());
    for_each_on_backend(0, stored.rows(), [&](std::size_t row) {
        const auto name = [&] { return ids()->describe(row); };
        GeometryTraits plain{};
        plain.srid = traits_.of_row[row].srid;
        for (Index path = stored.first_paths[row]; path < stored.first_paths[row + 1]; ++path) {
            if (plain.srid != srid) check_projectable(name, plain.srid, srid);
            const Datum line =
                tools.flatten(new_line(stored.points_of_path(path), plain.srid), plain, srid, name);
            const geometry::PathView images = StoredGeometry(payload(line)).path();
            for (std::size_t i = 0; i < images.size; ++i)
                points[stored.paths[path].first_point + i] = images[i];
        }
    });
    return points;
}

void LineTable::check_coordinates(Cpu& cpu, const geometry::Shapes& shapes,
                                  const geometry::Surface& surface) const {
    const auto is_bad = [&](geometry::Point point) { return !is_on(surface, point); };
    const std::size_t row = cpu.reduce(
        shapes.rows(), shapes.rows(),
        [&](std::size_t i) {
            return std::ranges::any_of(shapes.points_of_row(i), is_bad) ? i : shapes.rows();
        },
        std::ranges::min);
    if (row == shapes.rows()) return;
    const geometry::Point point = *std::ranges::find_if(shapes.points_of_row(row), is_bad);
    throw Error(sqlstate::numeric_value_out_of_range,
                concat(ids()->describe(row), " has the vertex (", point.x, ", ", point.y, "), which is ",
                       surface ? "no longitude and latitude" : "out of range"),
                surface ? "Check the SRID, and that the longitude comes first." : "");
}

lines::MeasuredLines LineTable::measure(int srid, double max_distance) {
    if (any_notable([](const GeometryTraits& row) { return row.has_curves; })) stroke_curves();
    geometry::ShapeStore store;
    call_.run_on_cpu(ids()->size(), seconds_per::shape, [&](Cpu& cpu) {
        cpu.job().enter("reading lines");
        store = {};
        store.append(cpu, ids()->size(), [&](std::size_t row, geometry::PathVisitor visit) {
            if (!traits_.of_row[row].has_vertices) return;
            rows_.geometries.geometry(row).for_each_path([&](const StoredPath& path) {
                if (path.role == geometry::PathRole::line) visit(path);
            });
        });
    });
    const geometry::Shapes stored = store.view();
    const bool is_projected = any_notable([&](const GeometryTraits& row) { return row.srid != srid; });
    const Vector<geometry::Point> projected =
        is_projected ? project(stored, srid) : Vector<geometry::Point>();
    const bool is_geography = rows_.geometries.is_geography();
    rows_.geometries = {Column(varlena_layout), {}, is_geography};

    const lines::LineSource source{
        stored, is_projected ? projected : store.points,
        is_longitude_latitude(srid) ? geometry::Surface(spheroid_of(srid)) : std::nullopt, is_geography};
    return call_.run_on_cpu(stored.points.size(), seconds_per::line, [&](Cpu& cpu) {
        check_coordinates(cpu, {source.projected, stored.paths, stored.first_paths}, source.surface);
        return lines::measure_lines(cpu, source, max_distance);
    });
}

}  // namespace shoal::pg
