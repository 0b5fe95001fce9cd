// Measures the distance between two shapes, or decides whether it is within a limit.
#pragma once

#include "spatial/boxes/edge_index.hpp"

namespace shoal::spatial {

// Gives the order in which to pass two rows to are_near(). Rounding depends on the order, so it must be
// fixed. The smaller shape comes first, which is faster.
SHOAL_HD inline bool comes_first(const EdgeIndex& edges, Index row, Index other) {
    const Index size = edges.of(row).size();
    const Index other_size = edges.of(other).size();
    return size != other_size ? size < other_size : row < other;
}

// Calls visit(vertex), in order, for the pieces of paths that start there and cross the ray from p to the
// right an odd number of times.
template <class Visit>
SHOAL_HD void for_each_crossing(const EdgeIndex& edges, VertexRange shape, geometry::Point p, Visit visit) {
    const Box<2> ray{{p.x, p.y}, {infinity, p.y}};
    // A piece that lies wholly to the right of p crosses the ray an odd number of times just if its ends are
    // on different sides. So the teeth of a comb need not be counted.
    const auto enter = [&](const Box<2>& box, VertexRange group) {
        if (!box.meets(ray)) return false;
        const Point* first = edges.points + group.begin;
        if (box.low[0] <= p.x || !edges.tags[group.begin].starts_segments(group.size())) return true;
        if ((first->y > p.y) != (first[group.size()].y > p.y)) visit(group.begin);
        return false;
    };
    edges.any_edge(shape, enter, [&](Index vertex) {
        if (edges.with_edge(vertex, [&](const auto& edge) { return edge.crosses_ray(p); })) visit(vertex);
        return false;
    });
}

// Returns true if p is inside the shape. The even-odd rule is applied to each polygon on its own, because the
// polygons of a collection may overlap.
SHOAL_HD inline bool encloses(const EdgeIndex& edges, VertexRange shape, geometry::Point p) {
    Index polygon = no_index;
    bool is_inside = false;
    for_each_crossing(edges, shape, p, [&](Index vertex) {
        if (edges.tags[vertex].polygon != polygon && is_inside) return;
        polygon = edges.tags[vertex].polygon;
        is_inside ^= polygon != no_index;
    });
    return is_inside;
}

// A shape, the index that holds it, and the box around it.
struct BoxedShape {
    const EdgeIndex& edges;
    VertexRange vertices;
    const Box<2>& box;
};

// Returns true if some path of the shape starts inside the other shape. A path that starts outside can get
// inside only by crossing an edge, which the distance between the edges shows.
SHOAL_HD inline bool has_path_inside(const BoxedShape& shape, const BoxedShape& other) {
    if (!other.edges.tags[other.vertices.begin].row_has_polygon) return false;
    return shape.edges.any_edge(
        shape.vertices, [&](const Box<2>& box, VertexRange /*group*/) { return box.meets(other.box); },
        [&](Index vertex) {
            return shape.edges.tags[vertex].starts_path &&
                   box_of(shape.edges.points[vertex]).meets(other.box) &&
                   encloses(other.edges, other.vertices, shape.edges.points[vertex]);
        });
}

SHOAL_HD inline bool is_either_inside(const BoxedShape& a, const BoxedShape& b) {
    return a.box.meets(b.box) && (has_path_inside(a, b) || has_path_inside(b, a));
}

// Returns true if test(squared distance) holds for some pair of edges whose boxes are within the squared
// distance `limit`. The test may lower the limit.
template <class Test>
SHOAL_HD bool any_edge_pair(const BoxedShape& a, const BoxedShape& b, const double& limit, Test test) {
    const auto near = [&](const Box<2>& target) {
        return [&target, &limit](const Box<2>& box, VertexRange /*group*/) {
            return squared_distance(box, target) <= limit;
        };
    };
    return a.edges.any_edge(a.vertices, near(b.box), [&](Index first) {
        const Box<2> first_box = a.edges.box_of_edge(first);
        return b.edges.any_edge(b.vertices, near(first_box), [&](Index second) {
            return a.edges.with_edge(first, [&](const auto& one) {
                return b.edges.with_edge(second, [&](const auto& other) {
                    // Rounding could put two edges nearer than their boxes, and then the result would depend
                    // on which boxes were skipped.
                    return test(
                        std::max(squared_distance(one, other), squared_distance(first_box, other.box())));
                });
            });
        });
    });
}

// Returns the squared distance if it is at most `limit`, and otherwise infinity. Pass the smaller shape
// first.
SHOAL_HD inline double squared_distance_within(const BoxedShape& a, const BoxedShape& b, double limit) {
    if (is_either_inside(a, b)) return 0;
    double least = infinity;
    const auto lower = [&](double squared) {
        if (squared <= limit) limit = least = squared;
        return squared == 0;
    };
    // Along a path that comes ever closer, each edge would lower the limit a little. So between large shapes,
    // a pair of close edges goes first.
    constexpr Index few_vertices = 64;
    if (b.vertices.size() > few_vertices) {
        const VertexRange own =
            a.edges.edge_near(a.vertices, b.edges.box_around(b.edges.edge_near(b.vertices, a.box)));
        const VertexRange other = b.edges.edge_near(b.vertices, a.edges.box_around(own));
        any_edge_pair({a.edges, own, a.box}, {b.edges, other, b.box}, limit, lower);
    }
    any_edge_pair(a, b, limit, lower);
    return least;
}

// `limit` is a squared distance, and the boxes are those around the two shapes.
SHOAL_HD inline bool are_near(const EdgeIndex& edges, VertexRange a, const Box<2>& a_box, VertexRange b,
                              const Box<2>& b_box, double limit) {
    const BoxedShape one{edges, a, a_box};
    const BoxedShape other{edges, b, b_box};
    return is_either_inside(one, other) ||
           any_edge_pair(one, other, limit, [&](double squared) { return squared <= limit; });
}

}  // namespace shoal::spatial
