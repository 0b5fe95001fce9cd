// Gives disjoint sets the numbers 0, 1, 2 and so on, on either device.
#pragma once

#include <cassert>

#include "core/algorithms.hpp"

namespace shoal {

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
