// Measures the area that two polygons share, without building their intersection.
//
// The boundary of the intersection consists of the parts of each outline that lie inside the other polygon.
// Its area is the sum of the trapezoids under those parts. The parts need not be joined or ordered, so each
// chunk adds its own, on any thread:
//   1. Find the winding number of the other polygon around the chunk's first vertex: 1 inside, 0 outside.
//   2. Find where the chunk's edges cross the other outline. Each crossing changes that number by one.
//   3. Add the trapezoid under each part of an edge, times the winding number there.
//
// The polygon from a is perturbed forward (see geometry/orientation.hpp), so no vertex lies on the other
// outline, and a shared border counts for exactly one of the two or cancels. What is inside is decided
// exactly. Only the positions of the crossings are rounded.
#pragma once

#include "engines/cocluster/fixed_sum.hpp"
#include "spatial/boxes/outline.hpp"

namespace shoal::cocluster {

// An edge, with the orientations of its two ends to the line of another edge.
struct EdgeAcrossLine {
    Point from;
    Point to;
    double from_side;
    double to_side;

    SHOAL_HD double extent() const { return std::abs(to.x - from.x) + std::abs(to.y - from.y); }
    SHOAL_HD bool ends_on_line() const { return from_side == 0 || to_side == 0; }

    // Returns where the edge meets that line. It interpolates from the nearer end, so that an end which lies
    // on the line is returned exactly.
    SHOAL_HD Point local_point_on_line(const LocalFrame& frame) const {
        const bool is_from_nearer = std::abs(from_side) <= std::abs(to_side);
        const Point near = is_from_nearer ? from : to;
        const Point far = is_from_nearer ? to : from;
        const double t = std::abs((is_from_nearer ? from_side : to_side) / (from_side - to_side));
        const Point start = frame.local(near);
        return {start.x + t * (far.x - near.x), start.y + t * (far.y - near.y)};
    }
};

// Both outlines find each crossing separately, and both must get the same bits, or the boundary would have a
// gap. So the choice of the edge to interpolate along is symmetric: one that ends on the other's line, else
// the shorter one, else that of the polygon from a.
SHOAL_HD inline Point crossing_point(const EdgeAcrossLine& own, const EdgeAcrossLine& other,
                                     Perturbation perturbation, const LocalFrame& frame) {
    bool follows_own = own.extent() == other.extent() ? perturbation == Perturbation::forward
                                                      : own.extent() < other.extent();
    if (own.ends_on_line() != other.ends_on_line()) follows_own = own.ends_on_line();
    const EdgeAcrossLine followed = follows_own ? own : other;
    const Point p = followed.local_point_on_line(frame);

    // Clamping keeps the point in the frame, and puts it exactly on an edge that is parallel to an axis.
    const Rectangle limits = intersection(box_of(own.from, own.to), box_of(other.from, other.to));
    const Point low = frame.local({limits.low[0], limits.low[1]});
    const Point high = frame.local({limits.high[0], limits.high[1]});
    return {std::min(std::max(p.x, low.x), high.x), std::min(std::max(p.y, low.y), high.y)};
}

// The part of one outline of a pair that lies inside the other polygon.
struct BoundaryInside {
    Outline own;
    Outline other;
    Perturbation perturbation;
    LocalFrame frame;  // This is the frame of the intersection of the two polygons' boxes.
    StopToken stop;

    // Sums the trapezoids of a range of chunks. The total does not depend on how the outline is divided into
    // ranges. The winding number is carried from chunk to chunk, and is searched for only after a gap.
    SHOAL_HD FixedSum sum(ChunkRange range) const {
        FixedSum total{};
        int winding = 0;
        const Point* reached = nullptr;  // `winding` is the number around this vertex.
        for (Index chunk = range.begin; chunk < range.end; ++chunk) {
            if (!own.tree.may_meet(own.box(chunk), frame.box(), nullptr)) continue;
            const Polyline path = own.path(chunk);
            if (path.points != reached) winding = other.winding(path.points[0], perturbation, other.all());
            winding = add_chunk(chunk, winding, total);
            reached = path.points + path.edges;
        }
        return total;
    }

    // Takes the winding number of the other polygon around the chunk's start, and returns that of its end.
    SHOAL_HD int add_chunk(Index chunk, int winding, FixedSum& total) const {
        const Polyline path = own.path(chunk);
        // The search finds an edge's crossings in no particular order, and they are not sorted. Instead the
        // first one found becomes the edge's pivot. Trapezoids along one line add up, T(x, end) = T(x, pivot)
        // + T(pivot, end), so a crossing at x that changes the winding number by e adds e * T(x, pivot) at
        // once, and leaves e * T(pivot, end) to the loop below. The pivot is inside the frame, whereas the
        // edge's ends may be so far away that the terms would lose their precision.
        std::array<Point, EdgeChunk::max_edges> pivots;
        std::array<int, EdgeChunk::max_edges> winding_changes;
        std::uint32_t crossed = 0;  // Bit i is set once edge i has a pivot.
        other.for_edges_near(own, chunk, 0, stop, [&](Index i, const Point* edge) {
            const Point p0 = path.points[i];
            const Point p1 = path.points[i + 1];
            const Point q0 = edge[0];
            const Point q1 = edge[1];
            const EdgeAcrossLine p{p0, p1, orientation(q0, q1, p0), orientation(q0, q1, p1)};
            const bool enters = is_left(p.to_side, q0, q1, perturbation);
            if (is_left(p.from_side, q0, q1, perturbation) == enters) return;
            const EdgeAcrossLine q{q0, q1, orientation(p0, p1, q0), orientation(p0, p1, q1)};
            const Perturbation back = opposite(perturbation);
            if (is_left(q.from_side, p0, p1, back) == is_left(q.to_side, p0, p1, back)) return;

            const Point crossing = crossing_point(p, q, perturbation, frame);
            const int change = enters ? 1 : -1;
            if ((crossed >> i & 1) == 0) {
                crossed |= 1U << i;
                pivots[i] = crossing;
                winding_changes[i] = change;
            } else {
                total.add(frame.trapezoid(crossing, pivots[i]), change);
                winding_changes[i] += change;
            }
        });
        if (crossed == 0 && winding == 0) return 0;

        for (Index i = 0; i < path.edges; ++i) {
            Point from = frame.local(path.points[i]);
            if ((crossed >> i & 1) != 0) {
                if (winding != 0) total.add(frame.trapezoid(from, pivots[i]), winding);
                from = pivots[i];
                winding += winding_changes[i];
            }
            if (winding != 0) total.add(frame.trapezoid(from, frame.local(path.points[i + 1])), winding);
        }
        return winding;
    }
};

}  // namespace shoal::cocluster
