#include "geometry/shapes.hpp"

#include "core/error.hpp"

namespace shoal::geometry {
namespace {

// If the radius is more than this many times the chord, its rounding error is larger than the arc's bulge.
constexpr double longest_radius = 1e8;

bool is_curved(Point start, Point middle, Point end) {
    if (start == end) return start != middle;
    return Arc(start, middle, end).radius < longest_radius * length(end - start);
}

}  // namespace

void check_vertex_count(std::size_t vertices) {
    if (vertices <= max_rows) return;
    throw Error(sqlstate::program_limit_exceeded,
                concat("the geometries have more vertices than the limit of ", max_rows),
                "Simplify them, or split the job by region.");
}

void ShapeWriter::bend_into_arcs(std::span<Vertex> line) {
    for (Vertex& vertex : line) vertex.segment_bits = 0;
    for (std::size_t i = 0; i + 2 < line.size(); i += 2) {
        Vertex* arc = &line[i];
        if (is_curved(arc[0].point(), arc[1].point(), arc[2].point())) {
            arc[0].edge = EdgeKind::arc;
            arc[1].edge = EdgeKind::none;
        } else {
            // As in PostGIS, a straight arc is the segment between its ends.
            arc[1].x = arc[0].x;
            arc[1].y = arc[0].y;
        }
    }
}

}  // namespace shoal::geometry
