// Whether two shapes are near. Edges that follow each other lie together, so boxes around every 8, 64, 512
// and so on of all edges index each shape without a sort.
#pragma once

#include "core/algorithms.hpp"
#include "geometry/distance.hpp"
#include "geometry/shapes.hpp"

namespace shoal::dbscan {

using geometry::Box;
using geometry::EdgeKind;
using geometry::Point;
using geometry::Vertex;

// The vertices of one row.
struct Outline {
    Index begin;
    Index end;

    SHOAL_HD Index size() const { return end - begin; }
};

struct Outlines {
    static constexpr int fan_bits = 3;
    static constexpr Index fan = 1 << fan_bits;
    static constexpr int max_level = 10;  // for max_rows

    const Vertex* vertices;
    const Index* starts;
    // Box i of level l holds the edges from i * 8^l. Level 0 has none, and neither has a group that is not
    // full.
    std::array<Box<2>*, max_level + 1> levels;
    StopToken stop;

    SHOAL_HD Outline of(Index row) const { return {starts[row], starts[row + 1]}; }

    // The order in which to give two rows to are_near. Rounding depends on it, and it is faster with the
    // smaller first.
    SHOAL_HD bool comes_first(Index row, Index other) const {
        const Index size = of(row).size();
        const Index other_size = of(other).size();
        return size != other_size ? size < other_size : row < other;
    }

    // Whether test(vertex) holds for some edge, in order, among those whose box is of interest.
    template <class IsOfInterest, class Test>
    SHOAL_HD bool any_edge(Outline outline, IsOfInterest is_of_interest, Test test) const {
        for (Index at = outline.begin; at < outline.end;) {
            int level = 0;
            for (std::uint64_t size = fan; at % size == 0 && at + size <= outline.end; size *= fan) ++level;
            if (level > 2 && stop.requested()) return false;
            while (level > 0 && is_of_interest(levels[level][at >> fan_bits * level])) --level;
            const Vertex* vertex = vertices + at;
            if (level == 0 && vertex->edge != EdgeKind::none && is_of_interest(box_of_edge(vertex)) &&
                test(vertex)) {
                return true;
            }
            at += Index{1} << fan_bits * level;
        }
        return false;
    }

    SHOAL_HD Box<2> box_around(Outline outline) const {
        auto box = Box<2>::empty();
        const auto include = [&](const Box<2>& part) {
            box.include(part);
            return false;
        };
        any_edge(outline, include, [](const Vertex* /*vertex*/) { return false; });
        return box;
    }

    // By the even-odd rule, polygon by polygon, since those of a collection may overlap.
    SHOAL_HD bool encloses(Outline outline, Point p) const {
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
        any_edge(outline, [&](const Box<2>& box) { return box.meets(ray); }, ends_inside);
        return is_inside;
    }

    // A path that crosses no edge of a polygon is inside it if its start is.
    SHOAL_HD bool has_path_inside(Outline outline, Outline other, const Box<2>& other_box) const {
        return any_edge(
            outline, [&](const Box<2>& box) { return box.meets(other_box); },
            [&](const Vertex* vertex) {
                return vertex->starts_path && box_of(vertex->point()).meets(other_box) &&
                       encloses(other, vertex->point());
            });
    }

    // `limit` is a squared distance.
    SHOAL_HD bool are_near(Outline a, const Box<2>& a_box, Outline b, const Box<2>& b_box,
                           double limit) const {
        if (a_box.meets(b_box) && (has_path_inside(a, b, b_box) || has_path_inside(b, a, a_box))) return true;
        const auto near = [&](const Box<2>& target) {
            return [&target, limit](const Box<2>& box) { return squared_distance(box, target) <= limit; };
        };
        return any_edge(a, near(b_box), [&](const Vertex* first) {
            const Box<2> first_box = box_of_edge(first);
            return any_edge(b, near(first_box), [&](const Vertex* second) {
                return with_edge(first, [&](const auto& one) {
                    return with_edge(
                        second, [&](const auto& other) { return squared_distance(one, other) <= limit; });
                });
            });
        });
    }
};

// How many boxes index_edges needs.
inline std::size_t edge_box_count(std::size_t vertices) {
    return vertices / (Outlines::fan - 1);
}

template <class Device>
Outlines index_edges(Device& device, std::span<const Vertex> vertices, const Index* starts, Box<2>* boxes) {
    Outlines outlines{vertices.data(), starts, {}, device.stop_token()};
    std::size_t size = vertices.size() / Outlines::fan;
    for (int level = 1; size > 0; ++level, boxes += size, size /= Outlines::fan) {
        const Box<2>* below = outlines.levels[level - 1];
        outlines.levels[level] = boxes;
        device.for_each(size, [=] SHOAL_HD(std::size_t i) {
            auto box = Box<2>::empty();
            for (std::size_t part = i * Outlines::fan; part < (i + 1) * Outlines::fan; ++part) {
                if (level > 1) {
                    box.include(below[part]);
                } else if (vertices[part].edge != EdgeKind::none) {
                    box.include(box_of_edge(&vertices[part]));
                }
            }
            boxes[i] = box;
        });
    }
    return outlines;
}

}  // namespace shoal::dbscan
