// The area that two polygons share, without building their intersection.
//
// The intersection is bounded by the parts of each outline that lie inside the other polygon, so its area is
// the sum of the trapezoids under those parts. They need no joining up and no order: each chunk adds its own.
// What is inside is decided exactly, and only the places of crossings are rounded.
#pragma once

#include "cocluster/fixed_sum.hpp"
#include "cocluster/outline.hpp"

namespace shoal::cocluster {

// An edge, and the orientations of its ends to the line of another.
struct PlacedEdge {
    Point from;
    Point to;
    double from_side;
    double to_side;

    SHOAL_HD double extent() const { return std::abs(to.x - from.x) + std::abs(to.y - from.y); }
    SHOAL_HD bool ends_on_line() const { return from_side == 0 || to_side == 0; }

    // From the nearer end, so that an end on the line comes back exactly.
    SHOAL_HD Point local_point_on_line(const Frame& frame) const {
        const bool is_from_nearer = std::abs(from_side) <= std::abs(to_side);
        const Point near = is_from_nearer ? from : to;
        const Point far = is_from_nearer ? to : from;
        const double t = std::abs((is_from_nearer ? from_side : to_side) / (from_side - to_side));
        const Point start = frame.local(near);
        return {start.x + t * (far.x - near.x), start.y + t * (far.y - near.y)};
    }
};

// Each outline finds a crossing for itself, and must place it on the very same local point.
SHOAL_HD inline Point crossing_point(const PlacedEdge& own, const PlacedEdge& other,
                                     Perturbation perturbation, const Frame& frame) {
    bool follows_own = own.extent() == other.extent() ? perturbation == Perturbation::forward
                                                      : own.extent() < other.extent();
    if (own.ends_on_line() != other.ends_on_line()) follows_own = own.ends_on_line();
    const PlacedEdge followed = follows_own ? own : other;
    const Point p = followed.local_point_on_line(frame);

    // This keeps it in the frame, and exactly on an edge that runs along an axis.
    const Rectangle limits = intersection(box_of(own.from, own.to), box_of(other.from, other.to));
    const Point low = frame.local({limits.low[0], limits.low[1]});
    const Point high = frame.local({limits.high[0], limits.high[1]});
    return {std::min(std::max(p.x, low.x), high.x), std::min(std::max(p.y, low.y), high.y)};
}

// One outline of a pair, measured within the other polygon.
struct BoundaryInside {
    Outline own;
    Outline other;
    Perturbation perturbation;
    Frame frame;  // of the pair's common box
    StopToken stop;

    // However an outline is cut into ranges, their sums add up to the same bits.
    SHOAL_HD FixedSum sum(Chunks range) const {
        FixedSum total{};
        int winding = 0;
        const Point* reached = nullptr;  // the vertex that `winding` is of
        for (Index chunk = range.begin; chunk < range.end; ++chunk) {
            if (!own.tree.may_meet(own.box(chunk), frame.box(), nullptr)) continue;
            const Path path = own.path(chunk);
            if (path.points != reached) winding = other.winding(path.points[0], perturbation, other.all());
            winding = add_chunk(chunk, winding, total);
            reached = path.points + path.edges;
        }
        return total;
    }

    // Takes the winding number of the other polygon around the chunk's start, and returns that of its end.
    SHOAL_HD int add_chunk(Index chunk, int winding, FixedSum& total) const {
        const Path path = own.path(chunk);
        // An edge's crossings come in no order, so each is measured to the first one found. Unlike the edge's
        // ends, which may be a continent away, that pivot is in the frame.
        std::array<Point, Chunk::max_edges> pivots;
        std::array<int, Chunk::max_edges> entries;
        std::uint32_t crossed = 0;
        other.for_edges_near(own, chunk, 0, stop, [&](Index i, const Point* edge) {
            const Point p0 = path.points[i];
            const Point p1 = path.points[i + 1];
            const Point q0 = edge[0];
            const Point q1 = edge[1];
            const PlacedEdge p{p0, p1, orientation(q0, q1, p0), orientation(q0, q1, p1)};
            const bool enters = is_left(p.to_side, q0, q1, perturbation);
            if (is_left(p.from_side, q0, q1, perturbation) == enters) return;
            const PlacedEdge q{q0, q1, orientation(p0, p1, q0), orientation(p0, p1, q1)};
            const Perturbation back = opposite(perturbation);
            if (is_left(q.from_side, p0, p1, back) == is_left(q.to_side, p0, p1, back)) return;

            const Point crossing = crossing_point(p, q, perturbation, frame);
            const int entry = enters ? 1 : -1;
            if ((crossed >> i & 1) == 0) {
                crossed |= 1U << i;
                pivots[i] = crossing;
                entries[i] = entry;
            } else {
                total.add(frame.trapezoid(crossing, pivots[i]), entry);
                entries[i] += entry;
            }
        });
        if (crossed == 0 && winding == 0) return 0;

        for (Index i = 0; i < path.edges; ++i) {
            Point from = frame.local(path.points[i]);
            if ((crossed >> i & 1) != 0) {
                if (winding != 0) total.add(frame.trapezoid(from, pivots[i]), winding);
                from = pivots[i];
                winding += entries[i];
            }
            if (winding != 0) total.add(frame.trapezoid(from, frame.local(path.points[i + 1])), winding);
        }
        return winding;
    }
};

}  // namespace shoal::cocluster
