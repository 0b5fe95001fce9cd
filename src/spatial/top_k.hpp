// Short sorted lists that one thread keeps, on either device.
#pragma once

#include <array>
#include <cassert>
#include <functional>

#include "core/portable.hpp"

namespace shoal::spatial {

// Puts the item into the sorted items[0, end], in place of the last. It goes behind those that tie with it.
template <class T, class Before>
SHOAL_HD void insert_sorted(T* items, Index end, T item, Before before) {
    for (; end > 0 && before(item, items[end - 1]); --end) items[end] = items[end - 1];
    // NOLINTNEXTLINE(performance-use-std-move): the items are plain data, so a move is a copy.
    items[end] = item;
}

template <class T, class Before = std::less<>>
SHOAL_HD void insertion_sort(T* items, Index size, Before before = {}) {
    for (Index i = 1; i < size; ++i) insert_sorted(items, i, items[i], before);
}

// The k least of the items that it was offered, in ascending order. Of items that tie, the earlier one wins.
template <class T, Index Capacity, class Before = std::less<>>
class TopK {
public:
    // NOLINTNEXTLINE(*-member-init): each item is written before it is read.
    SHOAL_HD TopK() {}  // NOLINT(*-equals-default): that would zero the items.

    // Empties the list, and lets it hold k items in place of its capacity.
    SHOAL_HD void restart(Index k) {
        assert(k >= 1 && k <= Capacity);
        k_ = k;
        size_ = 0;
    }

    SHOAL_HD void offer(const T& item) {
        if (is_full() && !Before()(item, back())) return;
        insert_sorted(items_.data(), is_full() ? k_ - 1 : size_++, item, Before());
    }

    SHOAL_HD bool is_full() const { return size_ == k_; }
    SHOAL_HD Index size() const { return size_; }
    SHOAL_HD const T& operator[](Index i) const { return items_[i]; }
    SHOAL_HD const T& back() const { return items_[size_ - 1]; }
    SHOAL_HD const T* begin() const { return items_.data(); }
    SHOAL_HD const T* end() const { return items_.data() + size_; }

private:
    std::array<T, Capacity> items_;
    Index k_ = Capacity;
    Index size_ = 0;
};

}  // namespace shoal::spatial
