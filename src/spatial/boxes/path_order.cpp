#include "spatial/boxes/path_order.hpp"

#include "spatial/order/hilbert_order.hpp"

namespace shoal::spatial {
namespace {

using geometry::Path;
using geometry::Point;

// With no more paths than this, an index is so shallow that their order does not matter.
constexpr Index few_paths = 32;

// `paths` has one more element, which marks the end.
Vector<Index> order_of_paths(Cpu& cpu, const Point* points, const Path* paths, Index count) {
    RowOrder<Cpu> order{indices(cpu, count), count};
    sort_along_curve<2>(cpu, order, 4, [&](Index path) {
        const Index first = paths[path].first_point;
        const Point p = first < paths[path + 1].first_point ? points[first] : Point{};
        return std::isfinite(p.x + p.y) ? std::array{p.x, p.y} : std::array{0.0, 0.0};
    });

    // A polygon's number is still the place of its shell. All its rings move to where the earliest of them
    // is.
    const auto group_at = [&](std::size_t i) {
        return std::min(paths[order.rows[i]].polygon, order.rows[i]);
    };
    auto earliest = filled(cpu, count, no_index);
    cpu.for_each(count, [&](std::size_t i) { atomic::min(earliest[group_at(i)], static_cast<Index>(i)); });
    Vector<Index> keys(count);
    cpu.for_each(count, [&](std::size_t i) {
        keys[i] = 2 * earliest[group_at(i)] + (paths[order.rows[i]].role == geometry::PathRole::hole ? 1 : 0);
    });
    cpu.sort_pairs(keys, order.rows);
    return std::move(order.rows);
}

void sort_row(Cpu& cpu, Point* points, Path* paths, Index count) {
    const Vector<Index> order = order_of_paths(cpu, points, paths, count);
    const auto size_at = [&](std::size_t i) {
        return paths[order[i] + 1].first_point - paths[order[i]].first_point;
    };
    Vector<Index> places(count);
    cpu.for_each(count, [&](std::size_t i) { places[i] = size_at(i); });
    Vector<Point> sorted_points(cpu.exclusive_scan(places));
    Vector<Path> sorted_paths = gather(cpu, paths, order);
    const Index first = paths[0].first_point;
    cpu.for_each(count, [&](std::size_t i) {
        const Index from = std::exchange(sorted_paths[i].first_point, first + places[i]);
        std::copy_n(points + from, size_at(i), sorted_points.data() + places[i]);
    });
    cpu.for_each(sorted_points.size(), [&](std::size_t i) { points[first + i] = sorted_points[i]; });
    // The thread of the row before reads where this row starts, so that number is not written again.
    cpu.for_each(count - 1, [&](std::size_t i) { paths[i + 1] = sorted_paths[i + 1]; });
    paths[0].polygon = sorted_paths[0].polygon;
    paths[0].role = sorted_paths[0].role;
    paths[0].has_arcs = sorted_paths[0].has_arcs;
}

}  // namespace

void sort_paths(Cpu& cpu, geometry::ShapeStore& shapes, std::size_t first_row) {
    const auto sort = [&](std::size_t row) {
        const Index first = shapes.first_paths[first_row + row];
        const Index count = shapes.first_paths[first_row + row + 1] - first;
        if (count > few_paths) sort_row(cpu, shapes.points.data(), &shapes.paths[first], count);
    };
    cpu.for_each(shapes.rows() - first_row, sort, 64);
}

}  // namespace shoal::spatial
