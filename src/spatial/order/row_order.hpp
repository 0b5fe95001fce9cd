#pragma once

#include "core/algorithms.hpp"

namespace shoal::spatial {

// A permutation of the rows. Those that an index holds come first, and the isolated ones follow.
template <class Device>
struct RowOrder {
    ArrayOn<Device, Index> rows;
    Index indexed;
};

// Puts the rows for which is_indexed(row) holds first. Both parts stay in ascending order.
template <class Device, class IsIndexed>
RowOrder<Device> isolated_last(Device& device, std::size_t n, IsIndexed is_indexed) {
    ArrayOn<Device, Index> counts(n + 1);
    Index* before = counts.data();
    device.for_each(n + 1, [=] SHOAL_HD(std::size_t i) { before[i] = i < n && is_indexed(i) ? 1 : 0; });
    const Index indexed = device.exclusive_scan(counts);
    ArrayOn<Device, Index> rows(n);
    Index* row = rows.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t i) {
        row[before[i] != before[i + 1] ? before[i] : indexed + i - before[i]] = static_cast<Index>(i);
    });
    return {std::move(rows), indexed};
}

}  // namespace shoal::spatial
