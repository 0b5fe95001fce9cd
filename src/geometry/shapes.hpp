// Points, lines, polygons, arcs and collections of them, in flat arrays.
//
// A shape is a run of vertices, and takes exactly as many as its geometry has. So a reader counts each row's
// vertices, sums the counts into `starts`, and then fills the rows from any number of threads.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <span>

#include "geometry/arc.hpp"

namespace shoal::geometry {

// This says which edge starts at a vertex. A segment ends at the next vertex. An arc runs through the next
// vertex and ends at the one after it.
enum class EdgeKind : std::uint8_t { none, point, segment, arc };

struct Vertex {
    double x;
    double y;
    Index polygon;  // All rings of a polygon share a number that is unique in the shape. Lines have no_index.
    EdgeKind edge;
    bool starts_path;
    // This is the bit width of the number of segments from here to the end of the path. It is 0 among arcs.
    std::uint8_t segment_bits;
    bool shape_has_polygon;  // Only a shape's first vertex sets this.

    // Returns true if the next n edges are segments of one path. n is a power of two.
    SHOAL_HD bool starts_segments(Index n) const { return std::uint64_t{n} >> segment_bits == 0; }
    SHOAL_HD Point point() const { return {x, y}; }
};

// Returns use(edge) for the Segment or Arc that starts at this vertex. There must be one.
template <class Use>
SHOAL_HD auto with_edge(const Vertex* vertex, Use use) {
    if (vertex->edge == EdgeKind::arc)
        return use(Arc(vertex[0].point(), vertex[1].point(), vertex[2].point()));
    return use(Segment{vertex->point(), vertex[vertex->edge == EdgeKind::segment ? 1 : 0].point()});
}

SHOAL_HD inline Rectangle box_of_edge(const Vertex* vertex) {
    return with_edge(vertex, [](const auto& edge) { return edge.box(); });
}

// Row i has the vertices from starts[i] to starts[i + 1]. All coordinates are finite.
struct Shapes {
    std::span<const Vertex> vertices;
    std::span<const Index> starts;

    std::size_t rows() const { return starts.empty() ? 0 : starts.size() - 1; }
};

// Throws SQLSTATE 54000 if Shapes cannot hold that many vertices.
void check_vertex_count(std::size_t vertices);

// Writes the vertices of one shape. Each path is given as its size and a function from 0, 1, ... to its
// points.
class ShapeWriter {
public:
    explicit ShapeWriter(std::span<Vertex> shape) : shape_(shape) {}

    // The paths that are added between these two calls are the rings of one polygon.
    void begin_polygon() { polygon_ = static_cast<Index>(written_); }
    void end_polygon() { polygon_ = no_index; }

    // A line with one vertex is a point.
    template <class PointAt>
    void add_line(std::size_t size, const PointAt& point_at) {
        assert(written_ + size <= shape_.size());
        for (std::size_t i = 0; i < size; ++i) {
            const EdgeKind at_end = i == 0 ? EdgeKind::point : EdgeKind::none;
            const Point p = point_at(i);
            const EdgeKind edge = i + 1 < size ? EdgeKind::segment : at_end;
            const auto segment_bits = static_cast<std::uint8_t>(std::bit_width(size - 1 - i));
            shape_[written_++] = {p.x, p.y, polygon_, edge, i == 0, segment_bits, false};
        }
        if (size > 0 && polygon_ != no_index) shape_[0].shape_has_polygon = true;
    }

    // Each arc is a start, a point on the arc and an end, which starts the next arc. An arc that ends where
    // it starts is a circle, and its second point is opposite the start.
    template <class PointAt>
    void add_arcs(std::size_t size, const PointAt& point_at) {
        add_line(size, point_at);
        bend_into_arcs(shape_.subspan(written_ - size, size));
    }

private:
    static void bend_into_arcs(std::span<Vertex> line);

    std::span<Vertex> shape_;
    std::size_t written_ = 0;
    Index polygon_ = no_index;
};

}  // namespace shoal::geometry
