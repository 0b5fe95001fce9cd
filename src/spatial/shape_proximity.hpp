// Decides whether two shapes of an EdgeIndex are within a distance of each other.
#pragma once

#include "geometry/distance.hpp"
#include "spatial/edge_index.hpp"

namespace shoal::spatial {

// Gives the order in which to pass two rows to are_near(). Rounding depends on the order, so it must be
// fixed. The smaller shape comes first, which is faster.
SHOAL_HD inline bool comes_first(const EdgeIndex& edges, Index row, Index other) {
    const Index size = edges.of(row).size();
    const Index other_size = edges.of(other).size();
    return size != other_size ? size < other_size : row < other;
}

// Returns true if p is inside the shape. The even-odd rule is applied to each polygon on its own, because the
// polygons of a collection may overlap.
SHOAL_HD inline bool encloses(const EdgeIndex& edges, VertexRange shape, geometry::Point p) {
    const Box<2> ray{{p.x, p.y}, {infinity, p.y}};
    Index polygon = no_index;
    bool is_inside = false;
    const auto ends_inside = [&](const Vertex* vertex) {
        if (vertex->polygon != polygon && is_inside) return true;
        polygon = vertex->polygon;
        if (polygon != no_index)
            is_inside ^= with_edge(vertex, [&](const auto& edge) { return edge.crosses_ray(p); });
        return false;
    };
    edges.any_edge(shape, [&](const Box<2>& box) { return box.meets(ray); }, ends_inside);
    return is_inside;
}

// Returns true if some path of the shape starts inside the other shape. A path that starts outside can get
// inside only by crossing an edge, which the distance between the edges shows.
SHOAL_HD inline bool has_path_inside(const EdgeIndex& edges, VertexRange shape, VertexRange other,
                                     const Box<2>& other_box) {
    return edges.any_edge(
        shape, [&](const Box<2>& box) { return box.meets(other_box); },
        [&](const Vertex* vertex) {
            return vertex->starts_path && box_of(vertex->point()).meets(other_box) &&
                   encloses(edges, other, vertex->point());
        });
}

// `limit` is a squared distance, and the boxes are those around the two shapes.
SHOAL_HD inline bool are_near(const EdgeIndex& edges, VertexRange a, const Box<2>& a_box, VertexRange b,
                              const Box<2>& b_box, double limit) {
    if (a_box.meets(b_box) && (has_path_inside(edges, a, b, b_box) || has_path_inside(edges, b, a, a_box)))
        return true;
    const auto near = [&](const Box<2>& target) {
        return [&target, limit](const Box<2>& box) { return squared_distance(box, target) <= limit; };
    };
    return edges.any_edge(a, near(b_box), [&](const Vertex* first) {
        const Box<2> first_box = box_of_edge(first);
        return edges.any_edge(b, near(first_box), [&](const Vertex* second) {
            return with_edge(first, [&](const auto& one) {
                return with_edge(second,
                                 [&](const auto& other) { return squared_distance(one, other) <= limit; });
            });
        });
    });
}

}  // namespace shoal::spatial
