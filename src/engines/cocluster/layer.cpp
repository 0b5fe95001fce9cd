#include <algorithm>
#include <cassert>
#include <mutex>
#include <span>
#include <tuple>

#include "engines/cocluster/cocluster.hpp"
#include "engines/cocluster/fixed_sum.hpp"
#include "spatial/boxes/box_tree.hpp"

namespace shoal::cocluster {
namespace {

// With fewer rings than this, the tree is so shallow that their order does not matter.
constexpr std::size_t rings_worth_sorting = 16;

struct RingCopy {
    Ring source;
    std::size_t part = 0;
    std::uint64_t shell_key = 0;
    std::uint64_t key = 0;
    std::span<Point> points;
};

// A polygon's tree groups its chunks in their stored order, so this puts islands and holes that are close to
// each other together. It does not use spatial's parallel sort, because it runs inside one thread, for one
// polygon, and must keep each hole behind its shell.
void sort_along_curve(std::span<RingCopy> rings) {
    constexpr int bits = 24;
    const auto place = [](const RingCopy& ring, int axis) {
        const double value = axis == 0 ? ring.source[0].x : ring.source[0].y;
        return std::abs(value) <= max_coordinate ? value : 0;
    };
    Rectangle extent = Rectangle::empty();
    for (const RingCopy& ring : rings) {
        const Point first{place(ring, 0), place(ring, 1)};
        extent.include(box_of(first, first));
    }
    const double size =
        std::max({extent.high[0] - extent.low[0], extent.high[1] - extent.low[1], min_coordinate});
    std::uint64_t shell_key = 0;
    for (RingCopy& ring : rings) {
        const auto cell = [&](int axis) {
            return static_cast<std::uint32_t>((place(ring, axis) - extent.low[axis]) / size *
                                              ((1 << bits) - 1));
        };
        ring.key = spatial::hilbert_key<2>({cell(0), cell(1)}, bits);
        if (!ring.source.is_hole) shell_key = ring.key;
        ring.shell_key = shell_key;
    }
    std::ranges::stable_sort(rings, {}, [](const RingCopy& ring) {
        return std::tuple(ring.shell_key, ring.part, ring.source.is_hole, ring.key);
    });
}

// Copies a ring without its repeated vertices, and extends the box by it. A faulty ring leaves no points.
Fault copy_ring(RingCopy& ring, Point* out, Rectangle& box) {
    const Ring& source = ring.source;
    Rectangle extent = Rectangle::empty();
    Point previous{infinity, infinity};
    bool is_finite = true;
    std::size_t size = 0;
    for (std::size_t i = 0; i < source.vertices; ++i) {
        const Point p{flushed(source[i].x), flushed(source[i].y)};
        is_finite &= std::isfinite(p.x + p.y);
        extent.include({{p.x, p.y}, {p.x, p.y}});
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
void orient(Polygon& polygon, std::span<RingCopy> rings, const LocalFrame& frame) {
    FixedSum total{};
    double holes = 0;
    for (const RingCopy& ring : rings) {
        FixedSum sum{};
        for (std::size_t i = 1; i < ring.points.size(); ++i) {
            sum.add(frame.trapezoid(frame.local(ring.points[i - 1]), frame.local(ring.points[i])));
        }
        const bool is_backward = (sum.value() < 0) != ring.source.is_hole;
        if (is_backward) std::ranges::reverse(ring.points);
        total.add(sum, is_backward ? -1 : 1);
        if (ring.source.is_hole) holes += std::abs(sum.value());
    }
    polygon.area = std::max(frame.area(total), 0.0);
    polygon.is_hollow = polygon.area > 0 && holes > total.value();
}

// Fills a row's share of the layer's arrays, and returns the row's box.
Rectangle copy_polygon(Layer& layer, std::size_t row, std::span<RingCopy> rings) {
    Polygon& polygon = layer.polygons[row];
    Point* const points = layer.points.data() + polygon.start.point;
    const std::span<Chunk> chunks(layer.chunks.data() + polygon.start.chunk,
                                  layer.polygons[row + 1].start.chunk - polygon.start.chunk);
    if (rings.size() >= rings_worth_sorting) sort_along_curve(rings);

    polygon.chunks = 0;
    Rectangle box = Rectangle::empty();
    Index ring_start = 0;
    Index shell_start = 0;
    for (RingCopy& ring : rings) {
        polygon.fault = std::max(polygon.fault, copy_ring(ring, points + ring_start, box));
        if (!ring.source.is_hole) shell_start = ring_start;
        const Index ring_end = ring_start + static_cast<Index>(ring.points.size());
        for (Index first = ring_start; first + 1 < ring_end; first += Chunk::max_edges) {
            chunks[polygon.chunks++] = {static_cast<Index>(row), first,
                                        std::min(Chunk::max_edges, ring_end - 1 - first), ring_start,
                                        shell_start};
        }
        ring_start = ring_end;
    }
    assert(polygon.chunks <= chunks.size());
    std::ranges::fill(chunks.subspan(polygon.chunks), Chunk{});
    if (area_of(box) > 0) orient(polygon, rings, LocalFrame(box));
    return box;
}

Offsets operator+(const Offsets& a, const Offsets& b) {
    return {a.point + b.point, a.chunk + b.chunk, a.node + b.node, a.strip + b.strip};
}

// Returns the number of elements that a row needs in each array if it repeats no vertex.
Offsets size_of_row(std::size_t row, RingSource source) {
    Offsets size{};
    source(row, [&](const Ring& ring) {
        size.point += ring.vertices;
        if (ring.vertices > 0) size.chunk += divide_up(ring.vertices - 1, Chunk::max_edges);
    });
    assert(size.point < std::uint64_t{1} << 28);
    size.node = spatial::BoxTreeView<2>::node_count(size.chunk);
    size.strip = size.chunk > Polygon::few_chunks ? size.node : 0;
    return size;
}

// Sets each polygon's offsets by a parallel prefix sum: first within each block of rows, and then across the
// blocks.
void lay_out(Cpu& cpu, Layer& layer, RingSource source) {
    constexpr std::size_t block = 1024;
    Vector<Offsets> blocks(divide_up(layer.rows(), block));
    cpu.for_ranges(layer.rows(), block, [&](std::size_t begin, std::size_t end) {
        Offsets size{};
        for (std::size_t row = begin; row < end; ++row) {
            layer.polygons[row] = {size, 0, 0, Fault::none, false};
            size = size + size_of_row(row, source);
        }
        blocks[begin / block] = size;
    });
    Offsets end{};
    for (Offsets& start : blocks) {
        const Offsets size = std::exchange(start, end);
        end = end + size;
    }
    cpu.for_each(layer.rows(), [&](std::size_t row) {
        layer.polygons[row].start = layer.polygons[row].start + blocks[row / block];
    });
    layer.polygons.back() = {end, 0, 0, Fault::none, false};
    layer.points.resize(end.point);
    layer.chunks.resize(end.chunk);
}

}  // namespace

Layer make_layer(Cpu& cpu, std::size_t rows, RingSource source) {
    Layer layer;
    layer.polygons.resize(rows + 1);
    lay_out(cpu, layer, source);

    constexpr std::size_t points_per_range = 1 << 14;
    const std::size_t grain = divide_up(points_per_range, layer.points.size() / (rows + 1) + 1);
    std::mutex totals_mutex;
    cpu.for_ranges(rows, grain, [&](std::size_t begin, std::size_t end) {
        Vector<RingCopy> rings;
        Rectangle extent = Rectangle::empty();
        std::size_t hollow_rows = 0;
        for (std::size_t row = begin; row < end; ++row) {
            cpu.job().check_stop();
            rings.clear();
            bool has_shell = false;
            source(row, [&](const Ring& ring) {
                if (!ring.is_hole) has_shell = ring.vertices > 0;
                if (ring.vertices == 0) return;
                if (!has_shell) {
                    layer.polygons[row].fault = Fault::malformed;
                    return;
                }
                rings.push_back({ring, ring.is_hole ? rings.back().part : rings.size(), 0, 0, {}});
            });
            extent.include(copy_polygon(layer, row, rings));
            hollow_rows += layer.polygons[row].is_hollow ? 1 : 0;
        }
        const std::scoped_lock lock(totals_mutex);
        layer.extent.include(extent);
        layer.hollow_rows += hollow_rows;
    });
    return layer;
}

}  // namespace shoal::cocluster
