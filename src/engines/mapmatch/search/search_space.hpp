// The memory of route searches. A search has a fixed amount, and one that runs out is repeated with more.
#pragma once

#include "core/algorithms.hpp"
#include "engines/mapmatch/search/step.hpp"

namespace shoal::mapmatch {

// A way to the end of an arc that no other known way beats.
struct ArcLabel {
    Penalty penalty;
    float length;
    ArcId arc;
    Index parent;         // This is the label before it, or no_index on the arc where the route starts.
    Index slot;           // This is its place in the hash table.
    std::uint8_t source;  // This is the state at which the route starts.
    bool is_settled;
};

struct QueueEntry {
    Penalty bound;
    ArcId arc;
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
        sizeof(ArcLabel) + slots_per_label * sizeof(Index) + sizeof(QueueEntry);

    // The capacity is a power of two, and all slots hold no_index.
    SHOAL_HD SearchSpace(Index capacity, ArcLabel* labels, Index* slots, QueueEntry* queue, StopToken stop)
        : capacity_(capacity), labels_(labels), slots_(slots), queue_(queue), stop_(stop) {}

    SHOAL_HD void clear() {
        for (Index i = 0; i < label_count_; ++i) slots_[labels_[i].slot] = no_index;
        label_count_ = 0;
        queue_size_ = 0;
    }

    SHOAL_HD bool is_full() const { return label_count_ == capacity_ || queue_size_ == capacity_; }
    SHOAL_HD bool must_stop() const { return stop_.requested(); }
    SHOAL_HD ArcLabel& operator[](Index label) const { return labels_[label]; }

    // Returns a label of the arc for which is_rival(label) holds, or else a new one with the highest penalty.
    // The space must not be full.
    template <class IsRival>
    SHOAL_HD Index label_of(ArcId arc, IsRival is_rival) {
        const auto mask = static_cast<Index>(slots_per_label * capacity_ - 1);
        Index slot = static_cast<Index>((arc * std::uint64_t{0x9E3779B97F4A7C15}) >> 32) & mask;
        for (; slots_[slot] != no_index; slot = (slot + 1) & mask) {
            if (labels_[slots_[slot]].arc == arc && is_rival(labels_[slots_[slot]])) return slots_[slot];
        }
        labels_[label_count_] = {std::numeric_limits<Penalty>::max(), 0, arc, no_index, slot, 0, false};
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
    ArcLabel* labels_;
    Index* slots_;
    QueueEntry* queue_;
    StopToken stop_;
    Index label_count_ = 0;
    Index queue_size_ = 0;
};

// How one round of searches is laid out on a device.
//
// Searches branch differently, so those in one warp mostly wait for each other, and the slowest warp ends the
// round. A warp therefore uses only as many of its lanes as it takes to give every warp a few turns.
struct SearchLayout {
    SearchLayout(const SearchTuning& tuning, std::size_t items, std::size_t least_capacity,
                 std::size_t available_bytes) {
        constexpr std::size_t turns = 2;
        constexpr std::size_t most_extra_space = 16;
        lanes = std::clamp<std::size_t>(items / (turns * tuning.workers), 1, tuning.lanes);
        // The memory of unused lanes saves the others a round.
        capacity =
            std::max(least_capacity,
                     tuning.search_labels * std::min(std::bit_floor(tuning.lanes / lanes), most_extra_space));
        if (capacity > max_rows) throw Error(sqlstate::program_limit_exceeded, "a route search is too large");
        const std::size_t fitting = available_bytes / 4 / (capacity * SearchSpace::bytes_per_label);
        searches = std::clamp<std::size_t>(fitting, 1, std::min(items, tuning.workers * lanes));
    }

    std::size_t lanes;
    std::size_t capacity;  // Each search has room for this many labels.
    std::size_t searches;  // This many run at once.
};

// Calls search(item, space) for each item. It returns false if it ran out of space. It is then called again,
// in a round that has fewer threads with more space each.
template <class Device, class Search>
void search_for_each(Device& device, const SearchTuning& tuning, ArrayOn<Device, Index> items,
                     Search search) {
    constexpr std::size_t growth = 8;
    constexpr std::size_t batches_per_thread = 64;
    const StopToken stop = device.stop_token();
    const std::size_t width = tuning.lanes;
    for (std::size_t least_capacity = 0; !items.empty();) {
        const std::size_t count = items.size();
        const SearchLayout layout(tuning, count, least_capacity, device.available_bytes());
        const std::size_t batch = divide_up(count, layout.searches * batches_per_thread);
        const std::size_t slots_each = SearchSpace::slots_per_label * layout.capacity;

        ArrayOn<Device, ArcLabel> labels(layout.searches * layout.capacity);
        ArrayOn<Device, QueueEntry> queues(layout.searches * layout.capacity);
        auto slots = filled(device, layout.searches * slots_each, no_index);
        auto counter = filled(device, 1, std::uint64_t{0});
        ArcLabel* label = labels.data();
        QueueEntry* queue = queues.data();
        Index* slot = slots.data();
        std::uint64_t* taken = counter.data();
        Index* item = items.data();
        const auto take_items = [=] SHOAL_HD(std::size_t thread) {
            const std::size_t own = thread / width * layout.lanes + thread % width;
            if (thread % width >= layout.lanes || own >= layout.searches) return;
            SearchSpace space(static_cast<Index>(layout.capacity), label + own * layout.capacity,
                              slot + own * slots_each, queue + own * layout.capacity, stop);
            while (!stop.requested()) {
                const std::size_t begin = atomic::add(*taken, std::uint64_t{batch});
                if (begin >= count) return;
                for (std::size_t i = begin; i < begin + batch && i < count && !stop.requested(); ++i) {
                    if (search(item[i], space)) item[i] = no_index;
                }
            }
        };
        device.for_each(divide_up(layout.searches, layout.lanes) * width, take_items, 1);
        const auto unfinished =
            indices_where(device, count, [=] SHOAL_HD(std::size_t i) { return item[i] != no_index; });
        items = gather(device, item, std::span<const Index>(unfinished.data(), unfinished.size()));
        least_capacity = growth * layout.capacity;
    }
}

}  // namespace shoal::mapmatch
