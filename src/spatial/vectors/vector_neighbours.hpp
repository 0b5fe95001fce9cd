// Finds neighbours in a VectorIndex. The functions are described with those for a PointTree.
#pragma once

#include "spatial/neighbour_heap.hpp"
#include "spatial/vectors/vector_sweep.hpp"

namespace shoal::spatial {

template <class Device>
struct VectorNeighbours {
    VectorIndex<Device>& queries;
    VectorIndex<Device>& index;

    std::span<const Index> query_rows() const { return {queries.sketch.rows, queries.sketch.slots}; }
    Index indexed() const { return index.sketch.slots; }
};

template <class Device>
VectorNeighbours<Device> neighbour_search(Device& /*device*/, VectorIndex<Device>& queries,
                                          VectorIndex<Device>& index) {
    return {queries, index};
}

struct CountingSearch {
    static constexpr bool bound_shrinks = false;

    Sketch queries;
    Sketch index;
    NeighbourLimits limits;
    std::uint64_t* sizes;
    // A query adds to this total only after each `step` pairs, so that the threads seldom meet.
    std::uint64_t* pairs;
    static constexpr std::uint64_t step = 256;

    SHOAL_HD double bound(Index slot) const {
        const bool wants_more =
            sizes[queries.rows[slot]] < limits.k && atomic::load(*pairs) <= limits.most_pairs;
        return wants_more ? limits.limit : search_is_over;
    }
    SHOAL_HD bool wants(Index slot, Index other) const {
        return !limits.leaves_out(queries.rows[slot], index.rows[other]);
    }
    SHOAL_HD void take(Index slot, Index /*other*/, double distance) const {
        if (distance <= limits.limit && ++sizes[queries.rows[slot]] % step == 0)
            atomic::add(*pairs, std::uint64_t{step});
    }
};

struct FillingSearch {
    static constexpr bool bound_shrinks = true;

    Sketch queries;
    Sketch index;
    NeighbourLists lists;
    // If only the distances are wanted, a list that is full of copies is final.
    bool ranks_copies = true;

    SHOAL_HD double bound(Index slot) const {
        const Index row = queries.rows[slot];
        if (lists.is_empty(row)) return search_is_over;
        const double farthest = lists.heap(row).farthest().reduced;
        return farthest > 0 || ranks_copies ? farthest * Neighbour::tie : search_is_over;
    }
    SHOAL_HD bool wants(Index slot, Index other) const {
        const Index row = index.rows[other];
        return !lists.limits.leaves_out(queries.rows[slot], row) &&
               lists.heap(queries.rows[slot]).farthest().may_yield_to(0, row);
    }
    SHOAL_HD void take(Index slot, Index other, double distance) const {
        lists.heap(queries.rows[slot]).offer({distance, index.rows[other]});
    }
};

template <class Device>
void count_neighbours(Device& device, VectorNeighbours<Device> search, NeighbourLimits limits, Index begin,
                      Index end, std::uint64_t* sizes) {
    auto pairs = filled(device, 1, std::uint64_t{0});
    sweep_vectors(device, search.queries, search.index, begin, end,
                  CountingSearch{search.queries.sketch, search.index.sketch, limits, sizes, pairs.data()});
}

template <class Device>
void fill_neighbours(Device& device, VectorNeighbours<Device> search, NeighbourLists lists) {
    sweep_vectors(device, search.queries, search.index, 0, search.queries.sketch.slots,
                  FillingSearch{search.queries.sketch, search.index.sketch, lists});
}

}  // namespace shoal::spatial
