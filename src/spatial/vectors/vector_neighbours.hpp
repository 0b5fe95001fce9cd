// Finds neighbours in a VectorIndex. tree_neighbours.hpp describes the two functions.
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

struct CountingSearch {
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
    SHOAL_HD static bool is_loose(Index /*slot*/) { return false; }
    SHOAL_HD bool visit(Index slot, Index other) const {
        const Index row = queries.rows[slot];
        if (limits.leaves_out(row, index.rows[other])) return false;
        if (queries.distance(slot, index, other) <= limits.limit && ++sizes[row] % step == 0)
            atomic::add(*pairs, std::uint64_t{step});
        return true;
    }
};

struct FillingSearch {
    Sketch queries;
    Sketch index;
    NeighbourLists lists;

    SHOAL_HD double bound(Index slot) const {
        const Index row = queries.rows[slot];
        return lists.is_empty(row) ? search_is_over : lists.heap(row).farthest().reduced * Neighbour::tie;
    }
    // A list with fewer than k places will hold all rows within the limit, so its bound stays.
    SHOAL_HD bool is_loose(Index slot) const {
        const NeighbourHeap heap = lists.heap(queries.rows[slot]);
        return heap.size == lists.limits.k && heap.farthest().row == no_index;
    }
    SHOAL_HD bool visit(Index slot, Index other) const {
        const NeighbourHeap heap = lists.heap(queries.rows[slot]);
        const Index row = index.rows[other];
        if (lists.limits.leaves_out(queries.rows[slot], row) || !heap.farthest().may_yield_to(0, row))
            return false;
        heap.offer({queries.distance(slot, index, other), row});
        return true;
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
