// Finds which edges of two chunks are close enough that they may touch. These tests are cheap and
// conservative: they may report edges that do not touch, but they miss none that do.
#pragma once

#include "geometry/strip.hpp"

namespace shoal::geometry {

// A chunk is up to eight consecutive edges of one ring. It is a leaf of its polygon's tree, and the smallest
// unit of work for a thread. Its vertex numbers count from the polygon's first vertex.
struct alignas(16) EdgeChunk {
    static constexpr Index max_edges = 8;

    Index row;
    Index first : 28;
    Index edges : 4;  // This is 0 in a slot that is unused because vertices were repeated.
    Index ring;       // This is the first vertex of the chunk's ring.
    Index shell;      // This is the first vertex of that ring's shell.

    SHOAL_HD Index last() const { return first + edges; }
};

// Returns bounds on cross(along, p - origin), which is positive if p is left of the line. The margin is twice
// the largest rounding error, even if `along` is itself a rounded difference.
SHOAL_HD inline Interval offset_from_line(Point origin, Point along, Point p) {
    const double left = along.x * (p.y - origin.y);
    const double right = along.y * (p.x - origin.x);
    const double margin = 0x1p-50 * (std::abs(left) + std::abs(right));
    return {left - right - margin, left - right + margin};
}

// A segment misses a box if their boxes are apart, or if all corners of the box are on one side of its line.
SHOAL_HD inline bool segment_may_meet(Point from, Point to, const Rectangle& box) {
    if (!box_of(from, to).meets(box)) return false;
    const Point along{to.x - from.x, to.y - from.y};
    const Point leftmost{along.y > 0 ? box.low[0] : box.high[0], along.x > 0 ? box.high[1] : box.low[1]};
    const Point rightmost{along.y > 0 ? box.high[0] : box.low[0], along.x > 0 ? box.low[1] : box.high[1]};
    return offset_from_line(from, along, leftmost).high >= 0 &&
           offset_from_line(from, along, rightmost).low <= 0;
}

// The edges of one chunk. There is one more point than there are edges.
struct Polyline {
    const Point* points;
    Index edges;

    SHOAL_HD bool may_pass_through(const Rectangle& box) const {
        for (Index i = 0; i < edges; ++i) {
            if (segment_may_meet(points[i], points[i + 1], box)) return true;
        }
        return false;
    }
};

// Packs the masks into one word, with near[i] in byte i, and clears the bytes from `edges` on.
SHOAL_HD inline std::uint64_t pack_masks(const std::array<int, EdgeChunk::max_edges>& near, Index edges) {
    std::uint64_t pairs = 0;
    for (Index i = 0; i < EdgeChunk::max_edges; ++i)
        pairs |= static_cast<std::uint64_t>(near[i]) << (EdgeChunk::max_edges * i);
    return pairs & ~std::uint64_t{0} >> (EdgeChunk::max_edges * (EdgeChunk::max_edges - edges));
}

// Returns all ones if the interval between a0 and a1 meets that between b0 and b1, and otherwise zero.
SHOAL_HD inline int spans_meet(float a0, float a1, float b0, float b1) {
    return -static_cast<int>(std::min(a0, a1) <= std::max(b0, b1)) &
           -static_cast<int>(std::min(b0, b1) <= std::max(a0, a1));
}

// Sets bit 8i + j if the boxes of a's edge i and b's edge j may meet. The boxes are compared in float4,
// relative to a's first point. Rounding never reverses an order, so boxes that meet still do. No branch
// depends on the coordinates, and on the CPU the eight edges of a are the lanes of vector instructions.
SHOAL_HD inline std::uint64_t edges_whose_boxes_meet(Polyline a, Polyline b) {
    const auto x_of = [&](Point p) { return static_cast<float>(p.x - a.points[0].x); };
    const auto y_of = [&](Point p) { return static_cast<float>(p.y - a.points[0].y); };
    std::array<float, EdgeChunk::max_edges + 1> x;
    std::array<float, EdgeChunk::max_edges + 1> y;
    for (Index i = 0; i <= EdgeChunk::max_edges; ++i) {
        x[i] = x_of(a.points[std::min(i, a.edges)]);
        y[i] = y_of(a.points[std::min(i, a.edges)]);
    }
    std::array<int, EdgeChunk::max_edges> near{};
    float from_x = x_of(b.points[0]);
    float from_y = y_of(b.points[0]);
    for (Index j = 0; j < b.edges; ++j) {
        const float to_x = x_of(b.points[j + 1]);
        const float to_y = y_of(b.points[j + 1]);
        for (Index i = 0; i < EdgeChunk::max_edges; ++i) {
            near[i] |=
                spans_meet(x[i], x[i + 1], from_x, to_x) & spans_meet(y[i], y[i + 1], from_y, to_y) & 1 << j;
        }
        from_x = to_x;
        from_y = to_y;
    }
    return pack_masks(near, a.edges);
}

// Sets bit 8i + j if the two edges overlap when both are projected along a's longest edge. This separates the
// teeth of a slanting comb, whose boxes all overlap.
SHOAL_HD inline __attribute__((noinline)) std::uint64_t edges_whose_offsets_meet(Polyline a, Polyline b) {
    Point along{};
    for (Index i = 0; i < a.edges; ++i) {
        const Point step{a.points[i + 1].x - a.points[i].x, a.points[i + 1].y - a.points[i].y};
        if (std::abs(step.x) + std::abs(step.y) > std::abs(along.x) + std::abs(along.y)) along = step;
    }
    std::array<float, EdgeChunk::max_edges + 1> low;
    std::array<float, EdgeChunk::max_edges + 1> high;
    for (Index i = 0; i <= EdgeChunk::max_edges; ++i) {
        const Interval offset = offset_from_line(a.points[0], along, a.points[std::min(i, a.edges)]);
        low[i] = static_cast<float>(offset.low);
        high[i] = static_cast<float>(offset.high);
    }
    std::array<int, EdgeChunk::max_edges> near{};
    Interval from = offset_from_line(a.points[0], along, b.points[0]);
    for (Index j = 0; j < b.edges; ++j) {
        const Interval to = offset_from_line(a.points[0], along, b.points[j + 1]);
        const auto b_low = static_cast<float>(std::min(from.low, to.low));
        const auto b_high = static_cast<float>(std::max(from.high, to.high));
        for (Index i = 0; i < EdgeChunk::max_edges; ++i) {
            near[i] |= -static_cast<int>(std::min(low[i], low[i + 1]) <= b_high) &
                       -static_cast<int>(b_low <= std::max(high[i], high[i + 1])) & 1 << j;
        }
        from = to;
    }
    return pack_masks(near, a.edges);
}

// Sets bit 8i + j if a's edge i may touch b's edge j.
SHOAL_HD inline std::uint64_t edges_near(Polyline a, Polyline b) {
    // Along a shared border each edge is near three others. With more than that, the second test is worth its
    // cost.
    constexpr Index crowded = 3 * EdgeChunk::max_edges;
    const std::uint64_t pairs = edges_whose_boxes_meet(a, b);
    return bit_count(pairs) > crowded ? pairs & edges_whose_offsets_meet(a, b) : pairs;
}

}  // namespace shoal::geometry
