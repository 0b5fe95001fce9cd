// Finds neighbours and k-distances in a VectorIndex. The functions are described with those for a PointTree.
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

// Finds the k nearest other rows of each indexed row, a batch at a time so that the lists take bounded
// memory. It calls use(lists, begin, end) for the slots of each batch. There must be more than k slots.
template <class Device>
void for_each_batch_of_lists(Device& device, VectorIndex<Device>& index, Index k,
                             FunctionRef<void(NeighbourLists, Index, Index)> use) {
    constexpr std::size_t most_pairs = std::size_t{1} << 23;
    const Sketch sketch = index.sketch;
    const Index batch = PairBlock::padded(static_cast<Index>(divide_up(most_pairs, k)));
    for (Index begin = 0; begin < sketch.slots; begin += batch) {
        device.job().enter("finding nearest rows", begin, sketch.slots);
        const Index size = std::min(batch, sketch.slots - begin);
        auto starts = filled(device, sketch.points.rows + 1, std::uint64_t{0});
        std::uint64_t* sizes = starts.data();
        device.for_each(size, [=] SHOAL_HD(std::size_t i) { sizes[sketch.rows[begin + i]] = k; });
        auto distances = filled(device, device.exclusive_scan(starts), infinity);
        auto rows = filled(device, distances.size(), no_index);
        const NeighbourLists lists{{k, infinity, true, false}, starts.data(), distances.data(), rows.data()};
        sweep_vectors(device, index, index, begin, begin + size, FillingSearch{sketch, sketch, lists, false});
        use(lists, begin, begin + size);
    }
}

template <class Device>
void measure_k_distances(Device& device, VectorIndex<Device>& index, Index k, double* distance) {
    assert(k >= 2);
    if (k > index.size()) return;
    const Index* rows = index.sketch.rows;
    for_each_batch_of_lists(device, index, k - 1, [&](NeighbourLists lists, Index begin, Index end) {
        device.for_each(end - begin, [=] SHOAL_HD(std::size_t i) {
            distance[rows[begin + i]] = lists.heap(rows[begin + i]).farthest().reduced;
        });
    });
}

}  // namespace shoal::spatial
