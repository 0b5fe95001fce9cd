// Lock-free disjoint sets, after Jaiganesh and Burtscher's ECL-CC (HPDC 2018).
//
// No parent has a higher number than its child, so a set's root is its lowest member whatever the order of
// the unions. That makes results repeatable. A stale parent is still an ancestor, so relaxed atomics are
// enough.
#pragma once

#include <cassert>

#include "core/algorithms.hpp"

namespace shoal {

// A view of an array of parents that starts as indices(device, n). While any thread may call find, read
// roots through find alone: the array itself is never certain to be flat.
struct UnionFind {
    Index* parents;

    // Returns the root of the node's set. On the way, it links each node to its grandparent (path splitting).
    SHOAL_HD Index find(Index node) const {
        Index parent = atomic::load(parents[node]);
        while (parent != node) {
            assert(parent < node);
            const Index grandparent = atomic::load(parents[parent]);
            if (grandparent != parent) atomic::store(parents[node], grandparent);
            node = parent;
            parent = grandparent;
        }
        return node;
    }

    // Joins two sets, and returns their root. Another thread may already have linked that to a lower root.
    SHOAL_HD Index unite(Index a, Index b) const {
        for (;;) {
            a = find(a);
            b = find(b);
            if (a == b) return a;
            const Index low = a < b ? a : b;
            const Index high = a < b ? b : a;
            if (atomic::compare_exchange(parents[high], high, low) == high) return low;
        }
    }
};

template <class Device>
struct SetNumbers {
    ArrayOn<Device, Index> set_of;  // This is no_index for an item that is in no set.
    Index sets;
};

// Numbers the sets of n items in the order of their lowest members, so the result does not depend on how the
// sets were found. lowest_member(i) returns the lowest item in i's set, as UnionFind::find does, or no_index
// if i is in no set.
template <class Device, class LowestMember>
SetNumbers<Device> number_sets(Device& device, std::size_t n, LowestMember lowest_member) {
    ArrayOn<Device, Index> sets_of_items(n);
    ArrayOn<Device, Index> sets_before(n);
    Index* set_of = sets_of_items.data();
    Index* before = sets_before.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        set_of[i] = lowest_member(static_cast<Index>(i));
        assert(set_of[i] <= i || set_of[i] == no_index);
        before[i] = set_of[i] == i ? 1 : 0;
    });
    const Index sets = device.exclusive_scan(sets_before);
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        if (set_of[i] != no_index) set_of[i] = before[set_of[i]];
    });
    return {std::move(sets_of_items), sets};
}

}  // namespace shoal
