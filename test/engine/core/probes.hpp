// Small jobs that exercise the core on either device. probes.cu compiles them for the GPU.
#pragma once

#include <array>
#include <thread>

#include "core/algorithms.hpp"
#include "core/cpu.hpp"
#include "core/gpu_access.hpp"
#include "core/union_find.hpp"
#include "spatial/boxes/box_tree.hpp"

namespace shoal::test {

using Numbers = Vector<std::uint64_t>;
using Link = std::array<Index, 2>;

template <class Device>
ArrayOn<Device, std::uint64_t> copy_on(Device& device, const Numbers& values) {
    const auto uploaded = device.upload(values);
    return gather(device, uploaded.data(), indices(device, values.size()));
}

template <class Device>
Numbers round_trip(Device& device, const Numbers& values) {
    return device.download(copy_on(device, values));
}

template <class Device>
Vector<Index> sorted_order(Device& device, const Numbers& values) {
    auto keys = copy_on(device, values);
    auto order = indices(device, values.size());
    device.sort_pairs(keys, order);
    return device.download(std::move(order));
}

// The exclusive sums, then the total.
template <class Device>
Numbers running_sums(Device& device, const Numbers& values) {
    auto sums = copy_on(device, values);
    const std::uint64_t total = device.exclusive_scan(sums);
    Numbers result = device.download(std::move(sums));
    result.push_back(total);
    return result;
}

template <class Device>
std::uint64_t sum(Device& device, const Numbers& values) {
    const auto uploaded = device.upload(values);
    const std::uint64_t* value = uploaded.data();
    return device.reduce(
        values.size(), std::uint64_t{0}, [=] SHOAL_HD(std::size_t i) { return value[i]; },
        [] SHOAL_HD(std::uint64_t a, std::uint64_t b) { return a + b; });
}

template <class Device>
Numbers odd_values(Device& device, const Numbers& values) {
    const auto uploaded = device.upload(values);
    const std::uint64_t* value = uploaded.data();
    const auto odd =
        indices_where(device, values.size(), [=] SHOAL_HD(std::size_t i) { return value[i] % 2 == 1; });
    return device.download(gather(device, value, odd));
}

template <class Device>
Vector<Index> roots(Device& device, std::size_t nodes, const Vector<Link>& links) {
    const auto uploaded = device.upload(links);
    const Link* link = uploaded.data();
    auto parents = indices(device, nodes);
    const UnionFind sets{parents.data()};
    device.for_each(links.size(), [=] SHOAL_HD(std::size_t i) { sets.unite(link[i][0], link[i][1]); });
    ArrayOn<Device, Index> result(nodes);
    Index* root = result.data();
    device.for_each(nodes, [=] SHOAL_HD(std::size_t i) { root[i] = sets.find(static_cast<Index>(i)); });
    return device.download(std::move(result));
}

// Returns the number of each node's set, then the count of sets.
template <class Device>
Vector<Index> set_numbers(Device& device, const Vector<Index>& lowest_members) {
    const auto uploaded = device.upload(lowest_members);
    const Index* lowest = uploaded.data();
    auto numbers = number_sets(device, lowest_members.size(), [=] SHOAL_HD(Index i) { return lowest[i]; });
    Vector<Index> result = device.download(std::move(numbers.set_of));
    result.push_back(numbers.sets);
    return result;
}

struct Search {
    std::uint64_t hits;
    std::uint64_t index_sum;
    std::uint64_t nodes_tested;
};

// Searches the boxes' own tree for each of them.
template <class Device>
Vector<Search> self_join(Device& device, const Vector<geometry::Box<2>>& boxes) {
    const auto uploaded = device.upload(boxes);
    const geometry::Box<2>* box = uploaded.data();
    const spatial::BoxTree<Device, 2> tree(device, uploaded);
    const auto view = tree.view();
    const auto order = tree.order();
    ArrayOn<Device, Search> result(boxes.size());
    Search* searches = result.data();
    device.for_each(boxes.size(), [=] SHOAL_HD(std::size_t i) {
        Search search{};
        view.search(
            [&](const geometry::Box<2>& node, auto /*leaves*/) {
                ++search.nodes_tested;
                return node.meets(box[i]);
            },
            [&](Index leaf) {
                ++search.hits;
                search.index_sum += order[leaf];
                return true;
            });
        searches[i] = search;
    });
    return device.download(std::move(result));
}

template <class Device>
bool spin_until_stopped(Device& device) {
    const std::jthread stopper([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        device.job().request_stop();
    });
    const StopToken stop = device.stop_token();
    device.for_each(1 << 20, [=] SHOAL_HD(std::size_t /*i*/) {
        while (!stop.requested()) {
        }
    });
    return true;
}

#define SHOAL_GPU_PROBES(prefix)                                            \
    prefix Numbers round_trip(Gpu&, const Numbers&);                        \
    prefix Vector<Index> sorted_order(Gpu&, const Numbers&);                \
    prefix Numbers running_sums(Gpu&, const Numbers&);                      \
    prefix std::uint64_t sum(Gpu&, const Numbers&);                         \
    prefix Numbers odd_values(Gpu&, const Numbers&);                        \
    prefix Vector<Index> roots(Gpu&, std::size_t, const Vector<Link>&);     \
    prefix Vector<Index> set_numbers(Gpu&, const Vector<Index>&);           \
    prefix Vector<Search> self_join(Gpu&, const Vector<geometry::Box<2>>&); \
    prefix bool spin_until_stopped(Gpu&)

#ifndef __CUDACC__
SHOAL_GPU_PROBES(extern template);
#endif

}  // namespace shoal::test
