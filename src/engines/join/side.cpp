#include "engines/join/side.hpp"

#include <algorithm>

#include "engines/cocluster/cocluster.hpp"
#include "engines/join/globe.hpp"
#include "spatial/boxes/path_order.hpp"

namespace shoal::join {
namespace {

using geometry::PathVisitor;
using geometry::Shapes;
using geometry::ShapeStore;

// Returns how many rows a thread should take at a time.
std::size_t grain_of(const Shapes& shapes) {
    constexpr std::size_t points_per_range = 1 << 13;
    return divide_up(points_per_range, shapes.points.size() / (shapes.rows() + 1) + 1);
}

// Versions of PostGIS and of GEOS differ on a line without length, and on a ring that is open or too short.
bool has_malformed_path(const Shapes& shapes, std::size_t row) {
    for (Index path = shapes.first_paths[row]; path < shapes.first_paths[row + 1]; ++path) {
        const std::span<const Point> points = shapes.points_of_path(path);
        if (std::ranges::adjacent_find(points, std::not_equal_to()) == points.end()) return true;
        if (shapes.paths[path].polygon != no_index && (points.size() < 4 || points.front() != points.back()))
            return true;
    }
    return false;
}

RowKind screened_kind(RowKind kind, const Shapes& shapes, std::size_t row) {
    if (kind == RowKind::absent || kind == RowKind::unbounded) return kind;
    const std::span<const Point> points = shapes.points_of_row(row);
    if (points.empty()) return RowKind::absent;
    if (!std::ranges::all_of(points, is_in_range)) return RowKind::unbounded;
    if (kind == RowKind::points && points.size() == 1) return RowKind::point;
    if (kind == RowKind::point) return kind;
    return kind != RowKind::points && has_malformed_path(shapes, row) ? RowKind::untrusted : kind;
}

// Returns infinity if the row is too wide or too near a pole to be judged on the map.
//
// Along a great circle, the second derivative of (longitude, latitude) is at most 1.5 sin(latitude) /
// cos^2(latitude). So an edge of length L strays from the straight line by at most L^2 / 8 times that.
double slack_of(const Shapes& shapes, std::size_t row) {
    constexpr double widest = 90;
    Rectangle box = Rectangle::empty();
    double longest = 0;
    for (Index path = shapes.first_paths[row]; path < shapes.first_paths[row + 1]; ++path) {
        const std::span<const Point> points = shapes.points_of_path(path);
        for (std::size_t i = 0; i < points.size(); ++i) {
            box.include(box_of(points[i]));
            if (i > 0) longest = std::max(longest, length(points[i] - points[i - 1]));
        }
    }
    const double latitude = std::max(-box.low[1], box.high[1]) + longest / 2;
    if (latitude > Globe::polar_latitude ||
        std::max(box.high[0] - box.low[0], box.high[1] - box.low[1]) > widest)
        return infinity;
    const double cosine = std::cos(latitude * radians);
    return longest * longest * radians / 8 * 1.5 * std::sin(latitude * radians) / (cosine * cosine);
}

// The proof works on a copy. It takes some rows at a time, so that the copy stays in the cache.
void prove_polygons(Cpu& cpu, Vector<RowKind>& kinds, const ShapeStore& store) {
    const std::size_t points_at_once = std::size_t{1} << (cpu.threads() == 1 ? 14 : 20);
    const Shapes shapes = store.view();
    const Vector<Index> rows =
        indices_where(cpu, kinds.size(), [&](std::size_t row) { return kinds[row] == RowKind::polygons; });
    const cocluster::Layer nothing = cocluster::make_layer(cpu, {});
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
        end = partition_point(first + 1, rows.size(), [&](std::size_t i) {
            return shapes.first_point(rows[i]) - shapes.first_point(rows[first]) < points_at_once;
        });
        ShapeStore polygons;
        polygons.append(cpu, end - first,
                        [&](std::size_t i, PathVisitor visit) { store.visit_row(rows[first + i], visit); });
        const cocluster::Layer layer = cocluster::make_layer(cpu, std::move(polygons));
        for (const Index i : cocluster::make_overlay(cpu, {layer, nothing, 0})->possibly_invalid_rows())
            kinds[rows[first + i]] = RowKind::rings;
    }
}

void add_rasters(Cpu& cpu, PreparedRows& side, const Shapes& shapes) {
    side.rasters.resize(side.size());
    Vector<std::uint64_t> starts(side.size());
    const auto lay_out = [&](std::size_t row) {
        const bool is_polygon =
            side.rows.kinds[row] == RowKind::polygons || side.rows.kinds[row] == RowKind::rings;
        side.rasters[row].grid =
            is_polygon ? grid_for_polygons(shapes, row, row + 1, side.boxes[row]) : CellGrid{};
        starts[row] = side.rasters[row].grid.size();
    };
    cpu.for_each(side.size(), lay_out, grain_of(shapes));
    side.cells.resize(cpu.exclusive_scan(starts));
    const SideView view = LoadedSide(cpu, side).view();
    const auto fill = [&](Index row) {
        Raster& raster = side.rasters[row];
        raster.first_cell = starts[row];
        if (raster.grid.size() == 0) return;
        Cover* cells = &side.cells[starts[row]];
        fill_raster(cpu.job(), shapes, row, raster.grid, cells);
        if (const Figure figure = view.figure(row); figure.kind == RowKind::rings)
            apply_rule(cpu.job(), raster.grid, cells, [&](Point p) { return is_inside_rings(p, figure); });
    };
    cpu.for_each(side.size(), fill, grain_of(shapes));
}

}  // namespace

void screen(Cpu& cpu, JoinRows& rows, const Condition& condition) {
    if (!rows.shapes) return;
    cpu.job().enter("checking shapes");
    const Shapes shapes = rows.shapes->view();
    rows.slacks.resize(condition.is_geography ? shapes.rows() : 0);
    const auto screen_row = [&](std::size_t row) {
        RowKind& kind = rows.kinds[row];
        kind = screened_kind(kind, shapes, row);
        if (!condition.is_geography) return;
        const bool is_shape = kind > RowKind::point && kind < RowKind::untrusted;
        rows.slacks[row] = is_shape ? slack_of(shapes, row) : 0;
        if (rows.slacks[row] == infinity) kind = RowKind::untrusted;
    };
    cpu.for_each(shapes.rows(), screen_row, grain_of(shapes));
    prove_polygons(cpu, rows.kinds, *rows.shapes);
}

PreparedRows prepare_side(Cpu& cpu, JoinRows rows) {
    PreparedRows side{std::move(rows)};
    if (!side.rows.shapes) return side;
    spatial::sort_paths(cpu, *side.rows.shapes);
    const Shapes shapes = side.rows.shapes->view();
    side.shapes = spatial::index_edges(cpu, shapes);
    side.boxes = spatial::boxes_of_rows(cpu, side.shapes.edges, side.size());
    // The box of an arc is rounded, and can even overflow.
    cpu.for_each(side.size(), [&](std::size_t row) {
        if (side.rows.kinds[row] != RowKind::untrusted) return;
        Rectangle& box = side.boxes[row];
        box = box.widened(1e-6 * (box.high[0] - box.low[0] + box.high[1] - box.low[1]));
        if (!box_of(Point{}).widened(longest_distance).covers(box)) side.rows.kinds[row] = RowKind::unbounded;
    });
    add_rasters(cpu, side, shapes);
    return side;
}

std::shared_ptr<const PreparedRows> make_side(Cpu& cpu, JoinRows rows) {
    return std::make_shared<const PreparedRows>(prepare_side(cpu, std::move(rows)));
}

}  // namespace shoal::join
