#include "spatial/boxes/path_order.hpp"

#include <functional>

#include "spatial/boxes/edge_index.hpp"
#include "spatial/order/hilbert_order.hpp"

namespace shoal::spatial {
namespace {

constexpr Index few_paths = 64;

// Path i starts at the vertex starts[i].
Vector<Index> order_of_paths(Cpu& cpu, std::span<const Vertex> shape, const Vector<Index>& starts) {
    const auto paths = static_cast<Index>(starts.size());
    RowOrder<Cpu> order{indices(cpu, paths), paths};
    sort_along_curve<2>(cpu, order, EdgeIndex::fan, [&](Index path) {
        return std::array<double, 2>{shape[starts[path]].x, shape[starts[path]].y};
    });

    // A polygon's number is its first vertex. All its rings move to where the earliest of them is.
    Vector<Index> keys(paths);
    auto earliest = filled(cpu, paths, no_index);
    cpu.for_each(paths, [&](std::size_t i) {
        const Index start = starts[order.rows[i]];
        const Index first = std::min(shape[start].polygon, start);
        keys[i] = static_cast<Index>(std::ranges::lower_bound(starts, first) - starts.begin());
        atomic::min(earliest[keys[i]], static_cast<Index>(i));
    });
    cpu.for_each(paths, [&](std::size_t i) { keys[i] = earliest[keys[i]]; });
    cpu.sort_pairs(keys, order.rows);
    return std::move(order.rows);
}

}  // namespace

void sort_paths(Cpu& cpu, std::span<Vertex> shape) {
    if (shape.size() <= few_paths) return;
    const auto starts_path = [&](std::size_t i) { return shape[i].starts_path; };
    if (cpu.reduce(shape.size(), std::size_t{0}, starts_path, std::plus<std::size_t>()) <= few_paths) return;

    Vector<Index> starts = indices_where(cpu, shape.size(), starts_path);
    const Vector<Index> order = order_of_paths(cpu, shape, starts);
    starts.push_back(static_cast<Index>(shape.size()));
    Vector<Index> places(order.size());
    cpu.for_each(order.size(), [&](std::size_t i) { places[i] = starts[order[i] + 1] - starts[order[i]]; });
    cpu.exclusive_scan(places);

    Vector<Vertex> sorted(shape.size());
    cpu.for_each(order.size(), [&](std::size_t i) {
        std::copy_n(&shape[starts[order[i]]], starts[order[i] + 1] - starts[order[i]], &sorted[places[i]]);
    });
    const bool has_polygon = shape[0].shape_has_polygon;
    cpu.for_each(shape.size(), [&](std::size_t i) {
        shape[i] = sorted[i];
        shape[i].shape_has_polygon = i == 0 && has_polygon;
    });
}

}  // namespace shoal::spatial
