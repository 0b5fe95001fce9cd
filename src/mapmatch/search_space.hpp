// The memory of route searches. A search has a fixed amount, and one that runs out is repeated with more.
#pragma once

#include "core/algorithms.hpp"
#include "mapmatch/model.hpp"
#include "spatial/lanes.hpp"

namespace shoal::mapmatch {

// The best known way to the end of an arc.
struct Label {
    Penalty penalty;
    Arc arc;
    Index parent;         // This is the label before it, or no_index on the arc where the route starts.
    Index slot;           // This is its place in the hash table.
    std::uint8_t source;  // This is the state at which the route starts.
    bool is_settled;
};

struct QueueEntry {
    Penalty bound;
    Arc arc;
    Index label;

    SHOAL_HD bool operator<(const QueueEntry& other) const {
        return bound != other.bound ? bound < other.bound : arc < other.arc;
    }
};

// Holds one thread's labels, a hash table that finds them by arc, and a binary heap.
class SearchSpace {
public:
    static constexpr std::size_t slots_per_label = 2;
    static constexpr std::size_t bytes_per_label =
        sizeof(Label) + slots_per_label * sizeof(Index) + sizeof(QueueEntry);

    // The capacity is a power of two, and all slots hold no_index.
    SHOAL_HD SearchSpace(Index capacity, Label* labels, Index* slots, QueueEntry* queue, StopToken stop)
        : capacity_(capacity), labels_(labels), slots_(slots), queue_(queue), stop_(stop) {}

    SHOAL_HD void clear() {
        for (Index i = 0; i < label_count_; ++i) slots_[labels_[i].slot] = no_index;
        label_count_ = 0;
        queue_size_ = 0;
    }

    SHOAL_HD bool is_full() const { return label_count_ == capacity_ || queue_size_ == capacity_; }
    SHOAL_HD bool must_stop() const { return stop_.requested(); }
    SHOAL_HD Label& operator[](Index label) const { return labels_[label]; }

    // Returns the arc's label. A new one has the highest penalty. The space must not be full.
    SHOAL_HD Index label_of(Arc arc) {
        const auto mask = static_cast<Index>(slots_per_label * capacity_ - 1);
        Index slot = static_cast<Index>((arc * std::uint64_t{0x9E3779B97F4A7C15}) >> 32) & mask;
        for (; slots_[slot] != no_index; slot = (slot + 1) & mask) {
            if (labels_[slots_[slot]].arc == arc) return slots_[slot];
        }
        labels_[label_count_] = {std::numeric_limits<Penalty>::max(), arc, no_index, slot, 0, false};
        slots_[slot] = label_count_;
        return label_count_++;
    }

    SHOAL_HD bool has_queued() const { return queue_size_ > 0; }

    SHOAL_HD void push(QueueEntry entry) {
        assert(queue_size_ < capacity_);
        Index i = queue_size_++;
        for (; i > 0 && entry < queue_[(i - 1) / 2]; i = (i - 1) / 2) queue_[i] = queue_[(i - 1) / 2];
        queue_[i] = entry;
    }

    SHOAL_HD QueueEntry pop() {
        const QueueEntry least = queue_[0];
        const QueueEntry last = queue_[--queue_size_];
        Index i = 0;
        for (Index child = 1; child < queue_size_; i = child, child = 2 * i + 1) {
            if (child + 1 < queue_size_ && queue_[child + 1] < queue_[child]) ++child;
            if (!(queue_[child] < last)) break;
            queue_[i] = queue_[child];
        }
        queue_[i] = last;
        return least;
    }

private:
    Index capacity_;
    Label* labels_;
    Index* slots_;
    QueueEntry* queue_;
    StopToken stop_;
    Index label_count_ = 0;
    Index queue_size_ = 0;
};

// Calls search(item, space) for each item. It returns false if it ran out of space. It is then called again,
// in a round that has fewer threads with more space each.
template <class Device, class Search>
void search_for_each(Device& device, const Tuning& tuning, ArrayOn<Device, Index> items, Search search) {
    constexpr std::size_t growth = 8;
    constexpr std::size_t batches_per_thread = 64;
    const StopToken stop = device.stop_token();
    for (std::size_t capacity = tuning.search_labels; !items.empty(); capacity *= growth) {
        if (capacity > max_rows) throw Error(sqlstate::program_limit_exceeded, "a route search is too large");
        const std::size_t count = items.size();
        const std::size_t fitting = device.available_bytes() / 4 / (capacity * SearchSpace::bytes_per_label);
        const std::size_t threads = std::clamp<std::size_t>(fitting, 1, std::min(count, tuning.searches));
        const std::size_t batch = divide_up(count, threads * batches_per_thread);
        // Searches branch differently, so those in one warp wait for each other. If they are few, they get
        // more warps.
        const std::size_t spread = std::min<std::size_t>(tuning.searches / threads, spatial::lanes::count);
        const std::size_t slots_each = SearchSpace::slots_per_label * capacity;

        ArrayOn<Device, Label> labels(threads * capacity);
        ArrayOn<Device, QueueEntry> queues(threads * capacity);
        auto slots = filled(device, threads * slots_each, no_index);
        auto counter = filled(device, 1, std::uint64_t{0});
        Label* label = labels.data();
        QueueEntry* queue = queues.data();
        Index* slot = slots.data();
        std::uint64_t* taken = counter.data();
        Index* item = items.data();
        device.for_each(
            threads * spread,
            [=] SHOAL_HD(std::size_t lane) {
                if (lane % spread != 0) return;
                const std::size_t t = lane / spread;
                SearchSpace space(static_cast<Index>(capacity), label + t * capacity, slot + t * slots_each,
                                  queue + t * capacity, stop);
                while (!stop.requested()) {
                    const std::size_t begin = atomic::add(*taken, std::uint64_t{batch});
                    if (begin >= count) return;
                    for (std::size_t i = begin; i < begin + batch && i < count && !stop.requested(); ++i) {
                        if (search(item[i], space)) item[i] = no_index;
                    }
                }
            },
            1);
        const auto unfinished =
            indices_where(device, count, [=] SHOAL_HD(std::size_t i) { return item[i] != no_index; });
        items = gather(device, item, std::span<const Index>(unfinished.data(), unfinished.size()));
    }
}

}  // namespace shoal::mapmatch
