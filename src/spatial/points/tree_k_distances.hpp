// Finds k-distances in a PointTree. The walk runs outwards, so it meets most nodes when they are already too
// far.
#pragma once

#include "spatial/nearest_heap.hpp"
#include "spatial/points/point_tree.hpp"

namespace shoal::spatial {

// Sets distance[row] to the reduced distance from each indexed row to its k-th nearest, if there are k.
template <class S, class Device>
void measure_k_distances(Device& device, PointTreeView<S> tree, Index k, double* distance) {
    using lanes::Mask;
    const TreeShape shape = tree.shape;
    if (k > shape.points) return;

    const std::size_t batch = rows_per_batch(shape.points, k, lanes::count) / lanes::count;
    ArrayOn<Device, double> heaps(batch * lanes::count * k);
    double* heap_values = heaps.data();
    const Index* rows = tree.rows;
    const typename S::Leaf* leaves = tree.leaves;
    const PointNode<S::dimensions>* nodes = tree.nodes;
    const StopToken stop = device.stop_token();
    for (std::size_t first = 0; first < shape.leaves; first += batch) {
        device.job().enter("finding nearest rows", first / batch, divide_up(shape.leaves, batch));
        const auto measure = [=] SHOAL_HD(Index group) {
            const auto leaf = static_cast<Index>(first + group);
            const auto& own = leaves[leaf];
            const auto nearest = [&](Index lane) {
                return NearestHeap{heap_values + std::size_t{group} * lanes::count * k + lane, lanes::count,
                                   k};
            };
            lanes::Each<double> bounds;
            lanes::each(shape.present(leaf), [&](Index lane) {
                nearest(lane).clear();
                bounds[lane] = infinity;
            });
            const auto enter = [&](Index node, Mask asking) {
                const auto box = nodes[node].box;
                return asking & lanes::where([&](std::size_t lane) {
                           return S::to_nearest(own, lane, box) < bounds[lane];
                       });
            };
            const auto scan = [&](Index other, Mask asking) {
                const Index size = bit_count(shape.present(other));
                lanes::each(asking, [&](Index lane) {
                    for (Index j = 0; j < size; ++j) {
                        const double reduced = S::between(own, lane, leaves[other], j);
                        if (reduced >= bounds[lane]) continue;
                        nearest(lane).offer(reduced);
                        bounds[lane] = nearest(lane).farthest();
                    }
                });
            };
            shape.search(leaf, shape.present(leaf), stop, enter, scan);
            lanes::each(shape.present(leaf),
                        [&](Index lane) { distance[rows[TreeShape::place(leaf, lane)]] = bounds[lane]; });
        };
        // With a large k, a batch has few leaves, and they should still use all threads.
        const Index grain = std::clamp<Index>(256 / k, 1, 16);
        lanes::for_each_group(device, std::min(batch, shape.leaves - first), measure, grain);
    }
}

}  // namespace shoal::spatial
