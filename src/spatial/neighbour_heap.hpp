// The lists of neighbours that a search fills, one for each query.
#pragma once

#include <cmath>

#include "core/algorithms.hpp"

namespace shoal::spatial {

struct Neighbour {
    double reduced;
    Index row;

    // Squares that differ by less than this factor can have the same square root.
    static constexpr double tie = 1 + 0x1p-50;

    // Returns false if no row from `first_row` on, at the reduced distance `least` or more, can precede this
    // one. Comparing the rows lets a search skip the later copies of a point.
    SHOAL_HD bool may_yield_to(double least, Index first_row) const {
        return (least < reduced) | ((first_row < row) & (least <= reduced * tie));
    }
};

// A max-heap of the nearest rows that a query has seen so far. It has at least one place.
//
// It starts full of placeholders, which have no row and yield to any row within the limit. They are replaced
// from the last place to the first, as in Floyd's construction, so that most rows need not move.
struct NeighbourHeap {
    double* distances;
    Index* rows;
    Index size;
    bool holds_squares;

    // Neighbours are ordered by the distance that the caller will see, and then by row.
    SHOAL_HD bool precedes(Neighbour a, Neighbour b) const {
        // Ties are rare, so this is the one branch that a processor can predict.
        const bool is_nearer = a.reduced * Neighbour::tie < b.reduced;
        if (is_nearer != (b.reduced * Neighbour::tie < a.reduced)) return is_nearer;
        const bool is_tie =
            holds_squares ? std::sqrt(a.reduced) == std::sqrt(b.reduced) : a.reduced == b.reduced;
        return is_tie ? a.row < b.row : a.reduced < b.reduced;
    }

    SHOAL_HD void clear(double limit) const {
        for (Index i = 0; i < size; ++i) put(i, {limit, no_index});
    }

    SHOAL_HD Neighbour farthest() const { return at(0); }

    SHOAL_HD void offer(Neighbour neighbour) const {
        if (!precedes(neighbour, farthest())) return;
        const auto is_free = [&](Index i) { return rows[i] == no_index; };
        sift_down(neighbour, is_free(0) ? partition_point(Index{1}, size, is_free) - 1 : 0, size);
    }

    // Turns a full heap into a list with the nearest row first.
    SHOAL_HD void sort() const {
        for (Index end = size - 1; end > 0; --end) {
            const Neighbour last = at(end);
            put(end, farthest());
            sift_down(last, 0, end);
        }
    }

private:
    SHOAL_HD Neighbour at(Index i) const { return {distances[i], rows[i]}; }
    SHOAL_HD void put(Index i, Neighbour neighbour) const {
        distances[i] = neighbour.reduced;
        rows[i] = neighbour.row;
    }

    SHOAL_HD void sift_down(Neighbour neighbour, Index hole, Index end) const {
        for (Index child = 2 * hole + 1; child < end; child = 2 * hole + 1) {
            if (child + 1 < end) child += precedes(at(child), at(child + 1)) ? 1 : 0;
            if (!precedes(neighbour, at(child))) break;
            put(hole, at(child));
            hole = child;
        }
        put(hole, neighbour);
    }
};

// This says which rows a query wants: the k nearest within a reduced distance.
struct NeighbourLimits {
    Index k;
    double limit;
    bool is_self_join;  // If this is set, the queries are the indexed rows, and each leaves itself out.
    bool holds_squares;
    // A count may end early once it has found more pairs than this, because the join will then be refused.
    std::uint64_t most_pairs = 0;

    SHOAL_HD bool leaves_out(Index query, Index row) const { return is_self_join && query == row; }
};

// A view of all lists. That of query i lies from starts[i] up to starts[i + 1].
struct NeighbourLists {
    NeighbourLimits limits;
    const std::uint64_t* starts;
    double* distances;
    Index* rows;

    SHOAL_HD bool is_empty(Index query) const { return starts[query] == starts[query + 1]; }
    SHOAL_HD NeighbourHeap heap(Index query) const {
        const std::uint64_t start = starts[query];
        return {distances + start, rows + start, static_cast<Index>(starts[query + 1] - start),
                limits.holds_squares};
    }
};

}  // namespace shoal::spatial
