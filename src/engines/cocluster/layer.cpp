#include "engines/cocluster/layer.hpp"

#include <algorithm>
#include <cassert>
#include <mutex>

#include "engines/cocluster/fixed_sum.hpp"
#include "spatial/boxes/box_tree.hpp"
#include "spatial/boxes/path_order.hpp"

namespace shoal::cocluster {
namespace {

using geometry::PathRole;
using geometry::Shapes;

struct CleanRing {
    std::span<Point> points;
    bool is_hole;
};

// Moves a ring's points forward to ring.points, without repeats, and extends the box by them. A faulty ring
// leaves no points.
Fault clean_ring(std::span<const Point> source, CleanRing& ring, Rectangle& box) {
    Point* const out = ring.points.data();
    Rectangle extent = Rectangle::empty();
    Point previous{infinity, infinity};
    bool is_finite = true;
    std::size_t size = 0;
    for (const Point vertex : source) {
        const Point p{geometry::flushed(vertex.x), geometry::flushed(vertex.y)};
        is_finite &= std::isfinite(p.x + p.y);
        extent.include(box_of(p));
        out[size] = p;
        size += p == previous ? 0 : 1;
        previous = p;
    }
    if (!is_finite || size < 4 || out[0] != previous) return Fault::malformed;
    if (std::max({-extent.low[0], -extent.low[1], extent.high[0], extent.high[1]}) > max_coordinate) {
        return Fault::out_of_range;
    }
    ring.points = {out, size};
    box.include(extent);
    return Fault::none;
}

// Reverses rings as needed to put the interior on their left, and sets the polygon's area.
void orient(Polygon& polygon, std::span<const CleanRing> rings, const LocalFrame& frame) {
    FixedSum total{};
    double holes = 0;
    for (const CleanRing& ring : rings) {
        FixedSum sum{};
        for (std::size_t i = 1; i < ring.points.size(); ++i) {
            sum.add(frame.trapezoid(frame.local(ring.points[i - 1]), frame.local(ring.points[i])));
        }
        const bool is_backward = (sum.value() < 0) != ring.is_hole;
        if (is_backward) std::ranges::reverse(ring.points);
        total.add(sum, is_backward ? -1 : 1);
        if (ring.is_hole) holes += std::abs(sum.value());
    }
    polygon.area = std::max(frame.area(total), 0.0);
    polygon.is_hollow = polygon.area > 0 && holes > total.value();
}

// Cleans a row's points in place, cuts them into chunks, and returns the row's box. `rings` is scratch space.
Rectangle clean_polygon(Layer& layer, const Shapes& shapes, std::size_t row, Vector<CleanRing>& rings) {
    Polygon& polygon = layer.polygons[row];
    Point* const points = layer.points.data() + polygon.start.point;
    const std::span<EdgeChunk> chunks(layer.chunks.data() + polygon.start.chunk,
                                      layer.polygons[row + 1].start.chunk - polygon.start.chunk);
    rings.clear();
    Rectangle box = Rectangle::empty();
    Index ring_start = 0;
    Index shell_start = 0;
    bool has_shell = false;
    for (Index path = shapes.first_paths[row]; path < shapes.first_paths[row + 1]; ++path) {
        const std::span<const Point> source = shapes.points_of_path(path);
        const bool is_hole = shapes.paths[path].role == PathRole::hole;
        if (!is_hole) {
            has_shell = !source.empty();
            shell_start = ring_start;
        }
        if (source.empty()) continue;
        CleanRing& ring = rings.emplace_back(CleanRing{{points + ring_start, std::size_t{0}}, is_hole});
        polygon.fault = std::max(polygon.fault, has_shell ? clean_ring(source, ring, box) : Fault::malformed);
        const Index ring_end = ring_start + static_cast<Index>(ring.points.size());
        for (Index first = ring_start; first + 1 < ring_end; first += EdgeChunk::max_edges) {
            chunks[polygon.chunks++] = {static_cast<Index>(row), first,
                                        std::min(EdgeChunk::max_edges, ring_end - 1 - first), ring_start,
                                        shell_start};
        }
        ring_start = ring_end;
    }
    assert(polygon.chunks <= chunks.size());
    std::ranges::fill(chunks.subspan(polygon.chunks), EdgeChunk{});
    if (area_of(box) > 0) orient(polygon, rings, LocalFrame(box));
    return box;
}

// Gives each row the room that it needs in each array if it repeats no vertex.
void lay_out(Cpu& cpu, Layer& layer, const Shapes& shapes) {
    const std::size_t ends = layer.polygons.size();
    Vector<std::uint64_t> chunks(ends);
    Vector<std::uint64_t> nodes(ends);
    Vector<std::uint64_t> strips(ends);
    cpu.for_each(ends, [&](std::size_t row) {
        assert(row == layer.rows() || shapes.points_of_row(row).size() < std::size_t{1} << 28);
        chunks[row] = 0;
        for (Index path = shapes.first_paths[row]; row < layer.rows() && path < shapes.first_paths[row + 1];
             ++path) {
            if (const std::size_t points = shapes.points_of_path(path).size(); points > 0)
                chunks[row] += divide_up(points - 1, EdgeChunk::max_edges);
        }
        nodes[row] = spatial::BoxTreeView<2>::node_count(chunks[row]);
        strips[row] = chunks[row] > Polygon::few_chunks ? nodes[row] : 0;
    });
    layer.chunks.resize(cpu.exclusive_scan(chunks));
    cpu.exclusive_scan(nodes);
    cpu.exclusive_scan(strips);
    cpu.for_each(ends, [&](std::size_t row) {
        layer.polygons[row] = {
            {shapes.first_point(row), chunks[row], nodes[row], strips[row]}, 0, 0, Fault::none, false};
    });
}

}  // namespace

Layer make_layer(Cpu& cpu, geometry::ShapeStore shapes) {
    spatial::sort_paths(cpu, shapes);
    const Shapes source = shapes.view();
    const std::size_t rows = source.rows();
    Layer layer;
    layer.points = std::move(shapes.points);
    layer.polygons.resize(rows + 1);
    lay_out(cpu, layer, source);

    std::mutex totals_mutex;
    cpu.for_ranges(rows, layer.rows_per_range(), [&](std::size_t begin, std::size_t end) {
        Vector<CleanRing> rings;
        Rectangle extent = Rectangle::empty();
        std::size_t hollow_rows = 0;
        for (std::size_t row = begin; row < end; ++row) {
            cpu.job().check_stop();
            extent.include(clean_polygon(layer, source, row, rings));
            hollow_rows += layer.polygons[row].is_hollow ? 1 : 0;
        }
        const std::scoped_lock lock(totals_mutex);
        layer.extent.include(extent);
        layer.hollow_rows += hollow_rows;
    });
    return layer;
}

}  // namespace shoal::cocluster
