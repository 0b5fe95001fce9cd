// Finds k-distances in a VectorIndex.
#pragma once

#include "spatial/nearest_heap.hpp"
#include "spatial/vectors/vector_sweep.hpp"

namespace shoal::spatial {

// This is a Search for sweep_vectors(), with the heaps of the `batch` slots from `first` on.
struct KDistanceSearch {
    Sketch sketch;
    double* heaps;
    Index first;
    Index batch;
    Index k;

    SHOAL_HD NearestHeap heap(Index slot) const { return {heaps + (slot - first), batch, k}; }
    SHOAL_HD double bound(Index slot) const {
        const double farthest = heap(slot).farthest();
        return farthest > 0 ? farthest : search_is_over;
    }
    SHOAL_HD bool is_loose(Index slot) const { return heap(slot).farthest() == infinity; }
    SHOAL_HD bool visit(Index slot, Index other) const {
        heap(slot).offer(other == slot ? 0 : sketch.distance(slot, sketch, other));
        return true;
    }
};

// Sets distance[row] to the reduced distance from each indexed row to its k-th nearest, if there are k.
template <class Device>
void measure_k_distances(Device& device, VectorIndex<Device>& index, Index k, double* distance) {
    const Sketch sketch = index.sketch;
    if (k > sketch.slots) return;

    device.job().enter("finding nearest rows");
    const auto batch = static_cast<Index>(
        rows_per_batch(std::min(sketch.slots, index.filter.max_rows()), k, PairBlock::tile));
    ArrayOn<Device, double> heaps(std::size_t{batch} * k);
    for (Index first = 0; first < sketch.slots; first += batch) {
        const KDistanceSearch search{sketch, heaps.data(), first, batch, k};
        const Index size = std::min(batch, sketch.slots - first);
        device.for_each(size,
                        [=] SHOAL_HD(std::size_t i) { search.heap(first + static_cast<Index>(i)).clear(); });
        sweep_vectors(device, index, index, first, first + size, search);
        device.for_each(size, [=] SHOAL_HD(std::size_t i) {
            distance[sketch.rows[first + i]] = search.heap(first + static_cast<Index>(i)).farthest();
        });
    }
}

}  // namespace shoal::spatial
