// The two queries on a polygon's tree of chunks: which of its edges are near some other edges, and how often
// it winds around a point. Both skip the distant edges in logarithmic time.
#pragma once

#include "geometry/orientation.hpp"
#include "geometry/polyline.hpp"
#include "spatial/boxes/strip_tree.hpp"

namespace shoal::spatial {

using geometry::EdgeChunk;
using geometry::Perturbation;
using geometry::Polyline;
using ChunkRange = StripTree::Range;

struct Outline {
    // Before a search enters a node with more chunks than this, it tests the node against each edge of the
    // query.
    static constexpr Index large_node = 64;

    const Point* points;
    const EdgeChunk* chunks;
    StripTree tree;

    SHOAL_HD ChunkRange all() const { return {0, tree.leaves}; }
    SHOAL_HD const Rectangle& box(Index chunk) const { return tree.nodes[chunk]; }
    SHOAL_HD Polyline path(Index chunk) const { return {points + chunks[chunk].first, chunks[chunk].edges}; }

    // Calls visit(i, edge) for each edge of this outline, from chunk `from` on, that may touch edge i of
    // `other_chunk`. That chunk belongs to `outline`, which may be this one. `edge` points to the edge's two
    // ends.
    template <class Visit>
    SHOAL_HD void for_edges_near(const Outline& outline, Index other_chunk, Index from, StopToken stop,
                                 Visit visit) const {
        const Polyline other = outline.path(other_chunk);
        const Rectangle other_box = outline.box(other_chunk);
        const Strip* other_strip = outline.tree.strip_of(outline.box(other_chunk));
        const auto enter = [&](const Rectangle& node, ChunkRange range) {
            if (range.end <= from || !tree.may_meet(node, other_box, other_strip)) return false;
            return range.end - range.begin <= large_node ||
                   (!stop.requested() && other.may_pass_through(node));
        };
        tree.search(enter, [&](Index chunk) {
            const Polyline own = path(chunk);
            for (std::uint64_t pairs = edges_near(other, own); pairs != 0; pairs &= pairs - 1) {
                const Index pair = lowest_bit(pairs);
                visit(pair / EdgeChunk::max_edges, own.points + pair % EdgeChunk::max_edges);
            }
            return true;
        });
    }

    // Returns the winding number around p of the rings in this range of chunks. It follows a ray upward from
    // p, and counts 1 for each edge that crosses it westward and -1 for each that crosses it eastward.
    SHOAL_HD int winding(Point p, Perturbation perturbation, ChunkRange rings) const {
        const auto is_west = [&](Index vertex) {
            const double x = points[vertex].x;
            return static_cast<int>(perturbation == Perturbation::forward ? x <= p.x : x < p.x);
        };
        int count = 0;
        const auto enter = [&](const Rectangle& node, ChunkRange range) {
            if (node.low[0] > p.x || node.high[0] < p.x || node.high[1] < p.y) return false;
            if (range.end <= rings.begin || range.begin >= rings.end) return false;
            bool is_above = node.low[1] > p.y;
            if (const Strip* strip = tree.strip_of(node); strip != nullptr && !is_above) {
                if (strip->is_below(p)) return false;
                is_above = strip->is_above(p);
            }
            if (!is_above || range.begin < rings.begin || range.end > rings.end) return true;
            // The node is wholly above p, so its crossings depend only on the sides on which its edges start
            // and end. A whole ring inside the node adds nothing. If the node spans several rings, its first
            // ring ends and its last ring starts at that ring's first vertex.
            const EdgeChunk first = chunks[range.begin];
            const EdgeChunk last = chunks[range.end - 1];
            count += is_west(last.last()) - is_west(first.first);
            if (first.ring != last.ring) count += is_west(first.ring) - is_west(last.ring);
            return false;
        };
        tree.search(enter, [&](Index leaf) {
            const EdgeChunk chunk = chunks[leaf];
            for (Index i = chunk.first; i < chunk.last(); ++i) {
                const int westward = is_west(i + 1) - is_west(i);
                if (westward == 0) continue;
                const Point from = points[i];
                const Point to = points[i + 1];
                if (is_left(orientation(from, to, p), from, to, perturbation) == (westward > 0))
                    count += westward;
            }
            return true;
        });
        return count;
    }
};

}  // namespace shoal::spatial
