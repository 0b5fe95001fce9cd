// An index of the edges of Shapes. Edges that follow each other lie close together. So boxes around every 8,
// 64, 512 and so on of all edges index each shape, without a sort and without regard to where shapes begin.
#pragma once

#include "core/algorithms.hpp"
#include "core/work_count.hpp"
#include "geometry/distance.hpp"
#include "geometry/shapes.hpp"

namespace shoal::spatial {

using geometry::Box;
using geometry::EdgeKind;
using geometry::Vertex;

// These are the vertices of one shape.
struct VertexRange {
    Index begin;
    Index end;

    SHOAL_HD Index size() const { return end - begin; }
};

// This is a view, which loop bodies capture. index_edges() fills its boxes.
struct EdgeIndex {
    static constexpr int fan_bits = 3;
    static constexpr Index fan = 1 << fan_bits;
    static constexpr int max_level = 10;  // This is high enough for max_rows.

    const Vertex* vertices;
    const Index* starts;
    // Box i of level l is around the edges that start at the 8^l vertices from i * 8^l on. Level 0 has no
    // boxes, and the last group of a level has none unless it is full.
    std::array<Box<2>*, max_level + 1> levels;
    StopToken stop;

    SHOAL_HD VertexRange of(Index row) const { return {starts[row], starts[row + 1]}; }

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
            const Vertex* vertex = vertices + at;
            if (level == 0 && vertex->edge != EdgeKind::none && enter(box_of_edge(vertex), group()) &&
                test(vertex)) {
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
            any_edge(shape, compare, [](const Vertex* /*vertex*/) { return false; });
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
        any_edge(shape, include, [](const Vertex* /*vertex*/) { return false; });
        return box;
    }
};

// Returns how many boxes index_edges() needs.
inline std::size_t edge_box_count(std::size_t vertices) {
    return vertices / (EdgeIndex::fan - 1);
}

template <class Device>
EdgeIndex index_edges(Device& device, std::span<const Vertex> vertices, const Index* starts, Box<2>* boxes) {
    EdgeIndex edges{vertices.data(), starts, {}, device.stop_token()};
    std::size_t size = vertices.size() / EdgeIndex::fan;
    for (int level = 1; size > 0; ++level, boxes += size, size /= EdgeIndex::fan) {
        const Box<2>* below = edges.levels[level - 1];
        edges.levels[level] = boxes;
        device.for_each(size, [=] SHOAL_HD(std::size_t i) {
            auto box = Box<2>::empty();
            for (std::size_t part = i * EdgeIndex::fan; part < (i + 1) * EdgeIndex::fan; ++part) {
                if (level > 1) {
                    box.include(below[part]);
                } else if (vertices[part].edge != EdgeKind::none) {
                    box.include(box_of_edge(&vertices[part]));
                }
            }
            boxes[i] = box;
        });
    }
    return edges;
}

}  // namespace shoal::spatial
