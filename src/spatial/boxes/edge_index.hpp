// An index of the edges of Shapes. Edges that follow each other lie close together. So boxes around every 8,
// 64, 512 and so on of all edges index each shape, without a sort and without regard to where shapes begin.
#pragma once

#include "core/algorithms.hpp"
#include "core/portable.hpp"
#include "geometry/distance.hpp"
#include "geometry/shapes.hpp"

namespace shoal::spatial {

using geometry::Box;
using geometry::Point;

// This says which edge starts at a vertex. A segment ends at the next vertex. An arc runs through the next
// vertex and ends at the one after it.
enum class EdgeKind : std::uint8_t { none, point, segment, arc };

// What a search needs to know of a vertex's path, so that it need not look the path up.
struct alignas(8) VertexTag {
    Index polygon;
    EdgeKind edge;
    bool starts_path;
    // This is the bit width of the number of segments from here to the end of the path. It is 0 among arcs.
    std::uint8_t segment_bits;
    bool row_has_polygon;

    SHOAL_HD static VertexTag of(const geometry::Path* path, const Point* points, Index vertex) {
        const Index before = vertex - path->first_point;
        const Index after = path[1].first_point - 1 - vertex;
        EdgeKind edge = after > 0 ? EdgeKind::segment : before == 0 ? EdgeKind::point : EdgeKind::none;
        if (const Index step = before % 2;
            path->has_arcs && after + step >= 2 && points[vertex - step] != points[vertex - step + 1]) {
            edge = step == 0 ? EdgeKind::arc : EdgeKind::none;
        }
        const auto segment_bits = static_cast<std::uint8_t>(path->has_arcs ? 0 : bit_width(after));
        return {path->polygon, edge, before == 0, segment_bits, path->row_has_polygon};
    }

    // Returns true if the next n edges are segments of one path. n is a power of two.
    SHOAL_HD bool starts_segments(Index n) const { return std::uint64_t{n} >> segment_bits == 0; }

private:
    SHOAL_HD static int bit_width(Index n) {
#ifdef __CUDA_ARCH__
        return 32 - __clz(n);
#else
        return static_cast<int>(std::bit_width(n));
#endif
    }
};

// These are the vertices of one shape.
struct VertexRange {
    Index begin;
    Index end;

    SHOAL_HD Index size() const { return end - begin; }
};

// Loop bodies capture this view of an IndexedShapes.
struct EdgeIndex {
    static constexpr int fan_bits = 3;
    static constexpr Index fan = 1 << fan_bits;
    static constexpr int max_level = 10;  // This is high enough for max_rows.

    const Point* points;
    const VertexTag* tags;
    const Index* starts;
    // Box i of level l is around the edges that start at the 8^l vertices from i * 8^l on. Level 0 has no
    // boxes, and the last group of a level has none unless it is full.
    std::array<const Box<2>*, max_level + 1> levels;
    StopToken stop;

    SHOAL_HD VertexRange of(Index row) const { return {starts[row], starts[row + 1]}; }

    // Returns use(edge) for the Segment or Arc that starts at this vertex. There must be one.
    template <class Use>
    SHOAL_HD auto with_edge(Index vertex, Use use) const {
        const Point* p = points + vertex;
        if (tags[vertex].edge == EdgeKind::arc) return use(geometry::Arc(p[0], p[1], p[2]));
        return use(geometry::Segment{p[0], p[tags[vertex].edge == EdgeKind::segment ? 1 : 0]});
    }

    SHOAL_HD Box<2> box_of_edge(Index vertex) const {
        return with_edge(vertex, [](const auto& edge) { return edge.box(); });
    }

    // Returns true if test(vertex) holds for some edge of the shape. Edges are tried in order, and a group of
    // them, or a single one, is skipped unless enter(box, vertices) holds. If the job is stopped, the result
    // means nothing.
    //
    // The walk needs no stack. At each vertex it takes the largest group that starts there and lies within
    // the shape. It descends to that group's first part for as long as the group is entered, and then steps
    // over what it has reached: a group to skip, or a single edge.
    template <class Enter, class Test>
    SHOAL_HD bool any_edge(VertexRange shape, Enter enter, Test test) const {
        for (Index at = shape.begin; at < shape.end;) {
            count_work();
            int level = 0;
            for (std::uint64_t size = fan; at % size == 0 && at + size <= shape.end; size *= fan) ++level;
            if (level > 2 && stop.requested()) return false;
            const auto group = [&] { return VertexRange{at, at + (Index{1} << fan_bits * level)}; };
            while (level > 0 && enter(levels[level][at >> fan_bits * level], group())) --level;
            if (level == 0 && tags[at].edge != EdgeKind::none && enter(box_of_edge(at), group()) &&
                test(at)) {
                return true;
            }
            at = group().end;
        }
        return false;
    }

    // Returns one edge of the shape that is close to the target, by descending into the nearest group.
    SHOAL_HD VertexRange edge_near(VertexRange shape, const Box<2>& target) const {
        while (shape.size() > 1) {
            VertexRange nearest{shape.begin, shape.begin + 1};
            double least = infinity;
            const auto compare = [&](const Box<2>& box, VertexRange group) {
                if (group.size() == shape.size()) return true;
                if (const double distance = squared_distance(box, target); distance < least) {
                    least = distance;
                    nearest = group;
                }
                return false;
            };
            any_edge(shape, compare, [](Index /*vertex*/) { return false; });
            shape = nearest;
        }
        return shape;
    }

    // The walk enters nothing, so it offers the fewest boxes that cover the shape.
    SHOAL_HD Box<2> box_around(VertexRange shape) const {
        auto box = Box<2>::empty();
        const auto include = [&](const Box<2>& part, VertexRange /*group*/) {
            box.include(part);
            return false;
        };
        any_edge(shape, include, [](Index /*vertex*/) { return false; });
        return box;
    }
};

template <class Device>
ArrayOn<Device, VertexTag> tag_vertices(Device& device, std::span<const Point> points,
                                        std::span<const geometry::Path> paths) {
    // This many vertices share one search for their path.
    constexpr Index group = 32;
    ArrayOn<Device, VertexTag> result(points.size());
    VertexTag* tags = result.data();
    const auto tag_group = [=] SHOAL_HD(std::size_t g) {
        const auto first = static_cast<Index>(g * group);
        const geometry::Path* path =
            paths.data() +
            partition_point(std::size_t{0}, paths.size(),
                            [&](std::size_t i) { return paths[i].first_point <= first; }) -
            1;
        for (Index vertex = first; vertex < first + group && vertex < points.size(); ++vertex) {
            while (path[1].first_point <= vertex) ++path;
            tags[vertex] = VertexTag::of(path, points.data(), vertex);
        }
    };
    device.for_each(divide_up(points.size(), group), tag_group, Cpu::default_grain / group);
    return result;
}

// Shapes in the device's memory, with the index of their edges. On the CPU the points are not copied, so they
// must outlive this.
template <class Device>
struct IndexedShapes {
    UploadedTo<Device, Point> points;
    ArrayOn<Device, VertexTag> tags;
    ArrayOn<Device, Index> starts;
    ArrayOn<Device, Box<2>> edge_boxes;
    EdgeIndex edges;
};

template <class Device>
IndexedShapes<Device> index_edges(Device& device, const geometry::Shapes& shapes) {
    device.job().enter("loading rows");
    auto points = device.upload(shapes.points);
    const auto all_paths = device.upload(shapes.paths);
    const auto all_first_paths = device.upload(shapes.first_paths);
    device.job().enter("indexing shapes");
    const geometry::Shapes own{{points.data(), points.size()},
                               {all_paths.data(), all_paths.size()},
                               {all_first_paths.data(), all_first_paths.size()}};
    auto tags = tag_vertices(device, own.points, own.paths);
    ArrayOn<Device, Index> starts(shapes.rows() + 1);
    Index* start = starts.data();
    device.for_each(starts.size(), [=] SHOAL_HD(std::size_t row) { start[row] = own.first_point(row); });

    ArrayOn<Device, Box<2>> edge_boxes(points.size() / (EdgeIndex::fan - 1));
    EdgeIndex edges{points.data(), tags.data(), start, {}, device.stop_token()};
    Box<2>* boxes = edge_boxes.data();
    std::size_t size = points.size() / EdgeIndex::fan;
    for (int level = 1; size > 0; ++level, boxes += size, size /= EdgeIndex::fan) {
        const Box<2>* below = edges.levels[level - 1];
        edges.levels[level] = boxes;
        device.for_each(size, [=] SHOAL_HD(std::size_t i) {
            auto box = Box<2>::empty();
            for (auto part = static_cast<Index>(i * EdgeIndex::fan); part < (i + 1) * EdgeIndex::fan;
                 ++part) {
                if (level > 1) {
                    box.include(below[part]);
                } else if (edges.tags[part].edge != EdgeKind::none) {
                    box.include(edges.box_of_edge(part));
                }
            }
            boxes[i] = box;
        });
    }
    return {std::move(points), std::move(tags), std::move(starts), std::move(edge_boxes), edges};
}

// Returns the box around each row.
template <class Device>
ArrayOn<Device, Box<2>> boxes_of_rows(Device& device, EdgeIndex edges, std::size_t rows) {
    ArrayOn<Device, Box<2>> boxes(rows);
    Box<2>* box = boxes.data();
    device.for_each(rows, [=] SHOAL_HD(std::size_t row) {
        box[row] = edges.box_around(edges.of(static_cast<Index>(row)));
    });
    return boxes;
}

}  // namespace shoal::spatial
