// Finds the connected components of a graph on either device.
//
// Ids can be any 64-bit numbers, so they cannot index an array. The union-find therefore runs over the links,
// and joins two links if they share an id.
#pragma once

#include <cassert>

#include "core/union_find.hpp"
#include "engines/cocluster/cocluster.hpp"

namespace shoal::cocluster {

// Sorts the endpoints by id, which makes neighbours of the links that share one, and joins those.
template <class Device>
void join_at_endpoints(Device& device, const Endpoints& ends, UnionFind sets, Index* has_end) {
    assert(ends.ids.size() == ends.links.size());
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
    auto flags = filled(device, request.links, Index{0});
    const UnionFind sets{parents.data()};
    Index* has_end = flags.data();
    for (const Endpoints& ends : request.id_sets) join_at_endpoints(device, ends, sets, has_end);
    const auto first_link = [=]
        SHOAL_HD(Index link) { return has_end[link] != 0 ? sets.find(link) : no_index; };
    return {device.download(std::move(number_sets(device, request.links, first_link).set_of))};
}

}  // namespace shoal::cocluster
