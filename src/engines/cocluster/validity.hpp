// Proves polygons valid, so that PostGIS needs to check only the few others.
//
// A polygon is proven valid if no ring touches itself or another ring, and if its shells and holes are nested
// correctly. This is stricter than ST_IsValid, which allows two rings to touch at a point.
#pragma once

#include "engines/cocluster/slice.hpp"

namespace shoal::cocluster {

// Returns true if the ring turns back on itself at this corner.
SHOAL_HD inline bool is_spike(Point before, Point corner, Point after) {
    return dot(before - corner, after - corner) > 0 && orientation(before, after, corner) == 0;
}

// Returns true if both ends of the edge are strictly on the same side of the line.
SHOAL_HD inline bool is_on_one_side(const Point* edge, const Point* line) {
    const double from = orientation(line[0], line[1], edge[0]);
    const double to = orientation(line[0], line[1], edge[1]);
    return (from > 0 && to > 0) || (from < 0 && to < 0);
}

// The test is exact, except that it is true of any two edges that lie on one line.
SHOAL_HD inline bool may_touch(const Point* edge, const Point* other) {
    return !is_on_one_side(edge, other) && !is_on_one_side(other, edge);
}

// Returns true if an edge of the chunk touches a later edge of its polygon, other than at the vertex that two
// consecutive edges share.
SHOAL_HD inline bool touches_later_edge(const Outline& outline, Index chunk, StopToken stop) {
    const Polyline path = outline.path(chunk);
    bool touches = false;
    outline.for_edges_near(outline, chunk, chunk, stop, [&](Index i, const Point* later) {
        const Point* edge = path.points + i;
        if (later <= edge) return;
        if (later == edge + 1) {
            touches |= is_spike(edge[0], edge[1], later[1]);
        } else if (later[1] == edge[0]) {
            // This is normally the edge that closes the ring. If it is not, its successor touches `edge` too,
            // and is caught below.
            touches |= is_spike(later[0], edge[0], edge[1]);
        } else {
            touches |= may_touch(edge, later);
        }
    });
    return touches;
}

// Takes the first chunk of a ring that touches no other ring. A shell must lie outside all other parts of the
// polygon, and a hole must lie inside its own part and no other. Since the rings do not touch, the winding
// numbers at one vertex decide this.
SHOAL_HD inline bool is_misplaced_ring(const Outline& outline, Index chunk) {
    const EdgeChunk own = outline.chunks[chunk];
    const Index end = outline.tree.leaves;
    if (own.ring == 0 && outline.chunks[end - 1].ring == 0) return false;

    const auto winding = [&](Index from, Index to) {
        return outline.winding(outline.points[own.ring], Perturbation::forward, {from, to});
    };
    const Index ring_end =
        partition_point(chunk, end, [&](Index i) { return outline.chunks[i].ring == own.ring; });
    const int of_ring = winding(chunk, ring_end);
    const int of_others = winding(0, end) - of_ring;
    if (own.ring == own.shell) return of_others != 0;

    const Index part_begin =
        partition_point(Index{0}, chunk, [&](Index i) { return outline.chunks[i].shell != own.shell; });
    const Index part_end =
        partition_point(chunk, end, [&](Index i) { return outline.chunks[i].shell == own.shell; });
    return of_others != 1 || winding(part_begin, part_end) - of_ring != 1;
}

// Returns true if the polygon is one short ring that goes once around the centre of its box without turning
// back. Such a star-shaped ring is simple, and this test is much faster than comparing its edges.
SHOAL_HD inline bool is_short_star(const Outline& outline) {
    constexpr Index most_chunks = 256;
    const Index chunks = outline.tree.leaves;
    if (chunks == 0 || chunks > most_chunks || outline.chunks[chunks - 1].ring != 0) return false;
    const Rectangle& box = outline.tree.root();
    const Point centre{(box.low[0] + box.high[0]) / 2, (box.low[1] + box.high[1]) / 2};
    int turns = 0;
    for (const Point* edge = outline.points; edge < outline.points + outline.chunks[chunks - 1].last();
         ++edge) {
        if (orientation(edge[0], edge[1], centre) <= 0) return false;
        turns += static_cast<int>((edge[0].y < centre.y) & (edge[1].y >= centre.y));
    }
    return turns == 1;
}

SHOAL_HD inline bool has_fault(const Outline& outline, Index chunk, StopToken stop) {
    const bool starts_ring = outline.chunks[chunk].first == outline.chunks[chunk].ring;
    return touches_later_edge(outline, chunk, stop) || (starts_ring && is_misplaced_ring(outline, chunk));
}

enum class Validity : Index { unknown, valid, possibly_invalid };

// Returns the rows that could not be proven valid, counted from the slice's first. A thread for each row
// tries the fast test, and then a thread for each chunk tests the rows that remain.
template <class Device>
Vector<Index> find_possibly_invalid(Device& device, SliceView slice, std::size_t slots) {
    const auto test_row = [=] SHOAL_HD(std::size_t row) {
        if (slice.polygons[row].fault != Fault::none) return Validity::possibly_invalid;
        return is_short_star(slice.outline(static_cast<Index>(row))) ? Validity::valid : Validity::unknown;
    };
    auto validities = tabulate<Validity>(device, slice.rows, test_row, 256);
    Validity* validity = validities.data();

    const StopToken stop = device.stop_token();
    const auto test_chunk = [=] SHOAL_HD(std::size_t slot) {
        slice.with_chunk(slot, [&](Index row, Index chunk) {
            // One fault is enough, and a ring of random points has very many.
            if (atomic::load(validity[row]) == Validity::unknown &&
                has_fault(slice.outline(row), chunk, stop)) {
                atomic::store(validity[row], Validity::possibly_invalid);
            }
        });
    };
    device.for_each(slots, test_chunk, 256);
    return device.download(indices_where(device, slice.rows, [=] SHOAL_HD(std::size_t row) {
        return validity[row] == Validity::possibly_invalid;
    }));
}

}  // namespace shoal::cocluster
