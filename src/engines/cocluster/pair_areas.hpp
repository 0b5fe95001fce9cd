// Measures the pairs of a tile, one batch at a time.
//
// A pair's area is the sum of what each of its two outlines adds (see shared_area.hpp). One thread measures a
// short outline whole. A long outline is split among threads, by those subtrees of its tree that reach the
// other polygon's box, so that one huge polygon keeps the whole device busy.
#pragma once

#include <cassert>

#include "engines/cocluster/cocluster.hpp"
#include "engines/cocluster/pair_search.hpp"
#include "engines/cocluster/shared_area.hpp"

namespace shoal::cocluster {

struct Pair {
    Index a;
    Index b;
    double shared_area;
};

// A batch of pairs that is being measured. Each pair has two sides: side 2i is the outline of pair i's
// polygon from a, and side 2i + 1 is that of its polygon from b.
struct PairBatch {
    TileView tile;
    Pair* pairs;
    FixedSum* sums;
    Index max_unsplit_chunks;
    StopToken stop;

    SHOAL_HD Index row(Index side) const { return side % 2 == 0 ? pairs[side / 2].a : pairs[side / 2].b; }
    SHOAL_HD bool is_split(Index side) const { return tile.polygon(row(side)).chunks > max_unsplit_chunks; }
    SHOAL_HD LocalFrame frame(Pair pair) const {
        return LocalFrame(intersection(tile.box(pair.a), tile.box(pair.b)));
    }
    SHOAL_HD BoundaryInside boundary(Index side) const {
        return {tile.outline(row(side)), tile.outline(row(side ^ 1)),
                side % 2 == 0 ? Perturbation::forward : Perturbation::backward, frame(pairs[side / 2]), stop};
    }

    // Emits the first chunk of each subtree of a long outline that reaches the other polygon's box.
    template <class Emit>
    SHOAL_HD void operator()(Index side, Emit emit) const {
        if (!is_split(side)) return;
        const Rectangle box = tile.box(row(side ^ 1));
        const StripTree tree = tile.outline(row(side)).tree;
        bool wants_more = true;
        const auto enter = [&](const Rectangle& node, ChunkRange range) {
            if (!wants_more || !tree.may_meet(node, box, nullptr)) return false;
            if (range.end - range.begin > subtree_chunks) return true;
            wants_more = emit(Hit{side, range.begin});
            return false;
        };
        tree.search(enter, [](Index /*chunk*/) { return true; });
    }
};

// Adds the parts of the split outlines. A task is `task_chunks` consecutive chunks of one subtree.
template <class Device>
void add_subtrees(Device& device, PairBatch pair_batch, std::span<const Hit> subtrees, Index task_chunks) {
    assert(task_chunks > 0 && subtree_chunks % task_chunks == 0);
    const Index tasks_per_subtree = subtree_chunks / task_chunks;
    const auto add = [=] SHOAL_HD(std::size_t task) {
        const Hit subtree = subtrees[task / tasks_per_subtree];
        const BoundaryInside boundary = pair_batch.boundary(subtree.query);
        const Index begin = subtree.found + static_cast<Index>(task % tasks_per_subtree) * task_chunks;
        const Index end = std::min(begin + task_chunks, boundary.own.tree.leaves);
        pair_batch.sums[subtree.query / 2].add_atomically(boundary.sum({begin, end}));
    };
    device.for_each(subtrees.size() * tasks_per_subtree, add, 8);
}

// Records the pairs, and starts each sum with the outlines that are not split.
template <class Device>
void start_pairs(Device& device, PairBatch pair_batch, std::span<const Hit> hits) {
    const auto start = [=] SHOAL_HD(std::size_t i) {
        const Hit hit = hits[i];
        pair_batch.pairs[i] = {std::min(hit.query, hit.found), std::max(hit.query, hit.found), 0};
        FixedSum sum{};
        for (auto side = static_cast<Index>(2 * i); side < 2 * i + 2; ++side) {
            if (pair_batch.is_split(side)) continue;
            const BoundaryInside boundary = pair_batch.boundary(side);
            sum.add(boundary.sum(boundary.own.all()));
        }
        pair_batch.sums[i] = sum;
    };
    device.for_each(hits.size(), start, 32);
}

// Converts the sums to areas, and keeps rounding from taking one below 0 or above the smaller polygon's area.
template <class Device>
void finish_pairs(Device& device, PairBatch pair_batch, std::size_t count) {
    device.for_each(count, [=] SHOAL_HD(std::size_t i) {
        const TileView& tile = pair_batch.tile;
        Pair& pair = pair_batch.pairs[i];
        const double area = pair_batch.frame(pair).area(pair_batch.sums[i]);
        pair.shared_area = std::min(std::max(area, 0.0), tile.area(tile.smaller(pair.a, pair.b)));
    });
}

// Measures batches of pairs of one tile, and keeps its arrays from one batch to the next.
template <class Device>
class PairMeasurer {
public:
    PairMeasurer(Device& device, Slice<Device>& a, Slice<Device>& b, const Tuning& tuning)
        : device_(device), a_(a), b_(b), tuning_(tuning) {}

    // The boxes of each hit's two rows must share some area. The result is valid until the next call.
    std::span<const Pair> measure(std::span<const Hit> hits) {
        make_room(pairs_, hits.size());
        make_room(sums_, hits.size());
        const PairBatch pair_batch{{a_.view(), b_.view()},
                                   pairs_.data(),
                                   sums_.data(),
                                   tuning_.max_unsplit_chunks,
                                   device_.stop_token()};
        start_pairs(device_, pair_batch, hits);
        if (std::max(a_.most_chunks(), b_.most_chunks()) > tuning_.max_unsplit_chunks) {
            spatial::search_in_batches(
                device_, 2 * hits.size(), tuning_.batch_size, pair_batch,
                [&](std::span<const Hit> subtrees, std::size_t /*batch*/, std::size_t /*batches*/) {
                    add_subtrees(device_, pair_batch, subtrees, tuning_.task_chunks);
                });
        }
        finish_pairs(device_, pair_batch, hits.size());
        return {pairs_.data(), hits.size()};
    }

private:
    Device& device_;
    Slice<Device>& a_;
    Slice<Device>& b_;
    const Tuning& tuning_;
    ArrayOn<Device, Pair> pairs_;
    ArrayOn<Device, FixedSum> sums_;
};

// Passes the selected pairs with their areas to `consume`, one batch at a time, in the device's memory.
template <class Device>
void measure_pairs(Device& device, Slice<Device>& a, Slice<Device>& b, const PairSelection& selection,
                   const Tuning& tuning, FunctionRef<void(std::span<const Pair>)> consume) {
    PairMeasurer<Device> measurer(device, a, b, tuning);
    const auto measure = [&](std::span<const Hit> hits, std::size_t batch, std::size_t batches) {
        device.job().enter("measuring overlaps", batch, batches);
        consume(measurer.measure(hits));
    };
    find_pairs(device, a, b, selection, tuning, measure);
}

}  // namespace shoal::cocluster
