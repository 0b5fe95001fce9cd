// The two questions that a polygon's tree of chunks answers: which of its edges are near some others, and how
// often it winds around a point. Each takes time logarithmic in the vertices that are not near.
#pragma once

#include "cocluster/path.hpp"
#include "cocluster/tree.hpp"

namespace shoal::cocluster {

using Chunks = Tree::Range;

struct Outline {
    // A node of more chunks than this is worth a closer look before entering it.
    static constexpr Index large_node = 64;

    const Point* points;
    const Chunk* chunks;
    Tree tree;

    SHOAL_HD Chunks all() const { return {0, tree.leaves}; }
    SHOAL_HD const Rectangle& box(Index chunk) const { return tree.nodes[chunk]; }
    SHOAL_HD Path path(Index chunk) const { return {points + chunks[chunk].first, chunks[chunk].edges}; }

    // Calls visit(i, edge) for at least each edge, from chunk `from` on, that touches edge i of a chunk of
    // some outline. `edge` points to its two ends. The order is fixed.
    template <class Visit>
    SHOAL_HD void for_edges_near(const Outline& outline, Index other_chunk, Index from, StopToken stop,
                                 Visit visit) const {
        const Path other = outline.path(other_chunk);
        const Rectangle other_box = outline.box(other_chunk);
        const Band* other_band = outline.tree.band_of(outline.box(other_chunk));
        const auto enter = [&](const Rectangle& node, Chunks range) {
            if (range.end <= from || !tree.may_meet(node, other_box, other_band)) return false;
            return range.end - range.begin <= large_node ||
                   (!stop.requested() && other.may_pass_through(node));
        };
        tree.search(enter, [&](Index chunk) {
            const Path own = path(chunk);
            for (std::uint64_t pairs = edges_near(other, own); pairs != 0; pairs &= pairs - 1) {
                const Index pair = lowest_bit(pairs);
                visit(pair / Chunk::max_edges, own.points + pair % Chunk::max_edges);
            }
            return true;
        });
    }

    // How often the rings in these chunks wind around p, counted on a ray that goes up from it.
    SHOAL_HD int winding(Point p, Perturbation perturbation, Chunks rings) const {
        const auto is_west = [&](Index vertex) {
            const double x = points[vertex].x;
            return static_cast<int>(perturbation == Perturbation::forward ? x <= p.x : x < p.x);
        };
        int count = 0;
        const auto enter = [&](const Rectangle& node, Chunks range) {
            if (node.low[0] > p.x || node.high[0] < p.x || node.high[1] < p.y) return false;
            if (range.end <= rings.begin || range.begin >= rings.end) return false;
            bool is_above = node.low[1] > p.y;
            if (const Band* band = tree.band_of(node); band != nullptr && !is_above) {
                if (band->is_below(p)) return false;
                is_above = band->is_above(p);
            }
            if (!is_above || range.begin < rings.begin || range.end > rings.end) return true;
            // However a path above p wanders, only its ends count, and whole rings not at all.
            const Chunk first = chunks[range.begin];
            const Chunk last = chunks[range.end - 1];
            count += is_west(last.last()) - is_west(first.first);
            if (first.ring != last.ring) count += is_west(first.ring) - is_west(last.ring);
            return false;
        };
        tree.search(enter, [&](Index leaf) {
            const Chunk chunk = chunks[leaf];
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

}  // namespace shoal::cocluster
