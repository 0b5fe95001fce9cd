// What every method shares: the weights that make a row core, and the numbering of the clusters.
#pragma once

#include "core/union_find.hpp"
#include "engines/dbscan/dbscan.hpp"
#include "spatial/points/point_tree.hpp"

namespace shoal::dbscan {

// `values` are density.weights in the device's memory. A row is core if its neighbours' sum reaches the cap.
inline spatial::Weights weights_of(const Density& density, const double* values) {
    return spatial::Weights::capped_at(density.min_points, density.weights.empty() ? nullptr : values);
}

// Item i is row rows[i]. Its *anchor* is the core item whose cluster it belongs to: itself if it is core, its
// earliest core neighbour if it is on a border, and no_index if it is noise.
template <class Device>
Vector<Label> number_clusters(Device& device, const Index* rows, std::span<const Index> anchors,
                              UnionFind sets) {
    device.job().enter("numbering clusters");
    const std::size_t n = anchors.size();
    ArrayOn<Device, Label> labels(n);
    Label* label = labels.data();

    // At first, each cluster goes by the number of its first row.
    auto first_rows = filled(device, n, no_index);
    Index* first_row = first_rows.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        if (anchors[i] != no_index) atomic::min(first_row[sets.find(anchors[i])], rows[i]);
    });
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        const Index anchor = anchors[i];
        label[rows[i]] =
            anchor == no_index ? Label::noise() : Label(first_row[sets.find(anchor)], anchor == i);
    });
    first_rows = ArrayOn<Device, Index>();

    const auto numbers = number_sets(device, n, [=] SHOAL_HD(Index row) {
        return label[row].is_noise() ? no_index : label[row].cluster();
    });
    const Index* cluster_of = numbers.set_of.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t row) {
        if (!label[row].is_noise()) label[row] = Label(cluster_of[row], label[row].is_core());
    });
    device.job().enter("returning labels");
    return device.download(std::move(labels));
}

}  // namespace shoal::dbscan
