// The graph step, on either device.
#pragma once

#include "cocluster/cocluster.hpp"
#include "core/algorithms.hpp"
#include "core/union_find.hpp"

namespace shoal::cocluster {

template <class Device>
struct Numbered {
    ArrayOn<Device, Index> set_of;
    Index sets;
};

// Numbers the sets in order of their lowest members. If given, `counts` is 0 for the lone nodes to leave out.
template <class Device>
Numbered<Device> number_sets(Device& device, UnionFind sets, std::size_t nodes,
                             const Index* counts = nullptr) {
    ArrayOn<Device, Index> numbers(nodes);
    Index* number = numbers.data();
    device.for_each(nodes, [=] SHOAL_HD(std::size_t i) {
        number[i] = sets.parents[i] == i && (counts == nullptr || counts[i] != 0) ? 1 : 0;
    });
    Numbered<Device> result{ArrayOn<Device, Index>(nodes), device.exclusive_scan(numbers)};
    Index* set_of = result.set_of.data();
    device.for_each(nodes, [=] SHOAL_HD(std::size_t i) {
        set_of[i] = counts == nullptr || counts[i] != 0 ? number[sets.find(static_cast<Index>(i))] : no_index;
    });
    return result;
}

// The nodes are the links themselves: sorting by an end brings together those that share it.
template <class Device>
void join_at(Device& device, const Endpoints& ends, UnionFind sets, Index* has_end) {
    const auto ids = device.upload(ends.ids);
    const auto links = device.upload(ends.links);
    const std::uint64_t* id = ids.data();
    const Index* link = links.data();
    auto order = indices(device, ids.size());
    auto keys = gather(device, id, {order.data(), order.size()});
    device.sort_pairs(keys, order);

    const std::uint64_t* key = keys.data();
    const Index* end = order.data();
    device.for_each(keys.size(), [=] SHOAL_HD(std::size_t i) {
        has_end[link[end[i]]] = 1;
        if (i > 0 && key[i - 1] == key[i]) sets.unite(link[end[i - 1]], link[end[i]]);
    });
}

template <class Device>
ComponentsResult components_on(Device& device, const ComponentsRequest& request) {
    device.job().enter("joining links");
    auto parents = indices(device, request.links);
    auto has_end = filled(device, request.links, Index{0});
    const UnionFind sets{parents.data()};
    for (const Endpoints& ends : request.id_sets) join_at(device, ends, sets, has_end.data());
    return {device.download(std::move(number_sets(device, sets, request.links, has_end.data()).set_of))};
}

}  // namespace shoal::cocluster
