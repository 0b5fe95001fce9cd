// Clears polygons that are certainly valid: no ring touches itself or another, and the rings nest as their
// roles say. The rest are suspects, among them the valid ones whose rings touch at a point.
#pragma once

#include "cocluster/piece.hpp"

namespace shoal::cocluster {

// Whether two edges that meet at a corner run along each other.
SHOAL_HD inline bool is_spike(Point before, Point corner, Point after) {
    const double alignment =
        (before.x - corner.x) * (after.x - corner.x) + (before.y - corner.y) * (after.y - corner.y);
    return alignment > 0 && orientation(before, after, corner) == 0;
}

SHOAL_HD inline bool is_on_one_side(const Point* edge, const Point* line) {
    const double from = orientation(line[0], line[1], edge[0]);
    const double to = orientation(line[0], line[1], edge[1]);
    return (from > 0 && to > 0) || (from < 0 && to < 0);
}

// Whether an edge of the chunk touches a later edge of its polygon, other than as neighbours must.
SHOAL_HD inline bool touches_later_edge(const Outline& outline, Index chunk, StopToken stop) {
    const Path path = outline.path(chunk);
    bool touches = false;
    outline.for_edges_near(outline, chunk, chunk, stop, [&](Index i, const Point* later) {
        const Point* edge = path.points + i;
        if (later <= edge) return;
        if (later == edge + 1) {
            touches |= is_spike(edge[0], edge[1], later[1]);
        } else if (later[1] == edge[0]) {
            // If this is not the ring closing, the edge after it gives the touch away.
            touches |= is_spike(later[0], edge[0], edge[1]);
        } else {
            touches |= !is_on_one_side(edge, later) && !is_on_one_side(later, edge);
        }
    });
    return touches;
}

// For the first chunk of a ring that touches no other: a shell must be outside all other parts, and a hole
// inside its own part and no other.
SHOAL_HD inline bool is_misplaced_ring(const Outline& outline, Index chunk) {
    const Chunk own = outline.chunks[chunk];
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

// Whether the polygon is one short ring that goes once round the centre of its box and never turns back.
// Such a ring is simple, and this takes a fraction of the time of comparing its edges.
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

SHOAL_HD inline bool is_suspect(const Outline& outline, Index chunk, StopToken stop) {
    const bool starts_ring = outline.chunks[chunk].first == outline.chunks[chunk].ring;
    return touches_later_edge(outline, chunk, stop) || (starts_ring && is_misplaced_ring(outline, chunk));
}

enum class Verdict : Index { open, cleared, suspect };

// The rows that may be invalid, counted from the piece's first.
template <class Device>
Vector<Index> suspects_in(Device& device, PieceView piece, std::size_t slots) {
    ArrayOn<Device, Verdict> verdicts(piece.rows);
    Verdict* verdict = verdicts.data();
    const auto screen_row = [=] SHOAL_HD(std::size_t row) {
        if (piece.polygons[row].fault != Fault::none) {
            verdict[row] = Verdict::suspect;
        } else {
            verdict[row] =
                is_short_star(piece.outline(static_cast<Index>(row))) ? Verdict::cleared : Verdict::open;
        }
    };
    device.for_each(piece.rows, screen_row, 256);

    const StopToken stop = device.stop_token();
    const auto screen_chunk = [=] SHOAL_HD(std::size_t slot) {
        piece.with_chunk(slot, [&](Index row, Index chunk) {
            // One fault is enough, and a scribble has very many.
            if (atomic::load(verdict[row]) == Verdict::open && is_suspect(piece.outline(row), chunk, stop)) {
                atomic::store(verdict[row], Verdict::suspect);
            }
        });
    };
    device.for_each(slots, screen_chunk, 256);
    return device.download(indices_where(
        device, piece.rows, [=] SHOAL_HD(std::size_t row) { return verdict[row] == Verdict::suspect; }));
}

}  // namespace shoal::cocluster
