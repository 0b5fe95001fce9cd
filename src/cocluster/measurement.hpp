// Measures the pairs of a tile, a batch at a time.
#pragma once

#include "cocluster/cocluster.hpp"
#include "cocluster/pair_search.hpp"
#include "cocluster/shared_area.hpp"

namespace shoal::cocluster {

struct Pair {
    Index a;
    Index b;
    double shared_area;
};

// A batch of pairs being measured. Side 2i is the outline of pair i's a, and side 2i + 1 that of its b.
struct Measurement {
    TileView tile;
    Pair* pairs;
    FixedSum* sums;
    Index max_unsplit_chunks;
    StopToken stop;

    SHOAL_HD Index row(Index side) const { return side % 2 == 0 ? pairs[side / 2].a : pairs[side / 2].b; }
    SHOAL_HD bool is_split(Index side) const { return tile.polygon(row(side)).chunks > max_unsplit_chunks; }
    SHOAL_HD Frame frame(Pair pair) const { return Frame(intersection(tile.box(pair.a), tile.box(pair.b))); }
    SHOAL_HD BoundaryInside boundary(Index side) const {
        return {tile.outline(row(side)), tile.outline(row(side ^ 1)),
                side % 2 == 0 ? Perturbation::forward : Perturbation::backward, frame(pairs[side / 2]), stop};
    }

    // Finds the runs of a long outline that reach the other polygon's box, by their first chunks.
    template <class Emit>
    SHOAL_HD void operator()(Index side, Emit emit) const {
        if (!is_split(side)) return;
        const Rectangle box = tile.box(row(side ^ 1));
        const Tree tree = tile.outline(row(side)).tree;
        bool wants_more = true;
        const auto enter = [&](const Rectangle& node, Chunks range) {
            if (!wants_more || !tree.may_meet(node, box, nullptr)) return false;
            if (range.end - range.begin > run_chunks) return true;
            wants_more = emit(Find{side, range.begin});
            return false;
        };
        tree.search(enter, [](Index /*chunk*/) { return true; });
    }
};

template <class Device>
void add_runs(Device& device, Measurement measurement, std::span<const Find> runs, Index task_chunks) {
    const Index tasks_per_run = run_chunks / task_chunks;
    const auto add = [=] SHOAL_HD(std::size_t task) {
        const Find run = runs[task / tasks_per_run];
        const BoundaryInside boundary = measurement.boundary(run.seeker);
        const Index begin = run.found + static_cast<Index>(task % tasks_per_run) * task_chunks;
        const Index end = std::min(begin + task_chunks, boundary.own.tree.leaves);
        measurement.sums[run.seeker / 2].add_atomically(boundary.sum({begin, end}));
    };
    device.for_each(runs.size() * tasks_per_run, add, 8);
}

// Starts each pair's sum with its short outlines.
template <class Device>
void start_pairs(Device& device, Measurement measurement, std::span<const Find> finds) {
    const auto start = [=] SHOAL_HD(std::size_t i) {
        const Find find = finds[i];
        measurement.pairs[i] = {std::min(find.seeker, find.found), std::max(find.seeker, find.found), 0};
        FixedSum sum{};
        for (auto side = static_cast<Index>(2 * i); side < 2 * i + 2; ++side) {
            if (measurement.is_split(side)) continue;
            const BoundaryInside boundary = measurement.boundary(side);
            sum.add(boundary.sum(boundary.own.all()));
        }
        measurement.sums[i] = sum;
    };
    device.for_each(finds.size(), start, 32);
}

template <class Device>
void finish_pairs(Device& device, Measurement measurement, std::size_t count) {
    device.for_each(count, [=] SHOAL_HD(std::size_t i) {
        const TileView& tile = measurement.tile;
        Pair& pair = measurement.pairs[i];
        const double area = measurement.frame(pair).area(measurement.sums[i]);
        pair.shared_area = std::min(std::max(area, 0.0), tile.area(tile.smaller(pair.a, pair.b)));
    });
}

// Keeps no contents, and never holds the old array and the new at once.
template <class Array>
void make_room(Array& array, std::size_t size) {
    if (array.size() >= size) return;
    array = Array();
    array = Array(size);
}

// Hands `consume` the selected pairs, a batch at a time, in the device's memory.
template <class Device>
void measure_pairs(Device& device, Piece<Device>& a, Piece<Device>& b, const Selection& selection,
                   const Tuning& tuning, FunctionRef<void(std::span<const Pair>)> consume) {
    ArrayOn<Device, Pair> pairs;
    ArrayOn<Device, FixedSum> sums;
    const auto measure = [&](std::span<const Find> finds, std::size_t batch, std::size_t batches) {
        device.job().enter("measuring overlaps", batch, batches);
        make_room(pairs, finds.size());
        make_room(sums, finds.size());
        const Measurement measurement{
            {a.view(), b.view()}, pairs.data(), sums.data(), tuning.max_unsplit_chunks, device.stop_token()};
        start_pairs(device, measurement, finds);
        if (std::max(a.most_chunks(), b.most_chunks()) > tuning.max_unsplit_chunks) {
            stream_finds(device, 2 * finds.size(), tuning.batch_size, measurement,
                         [&](std::span<const Find> runs, std::size_t /*batch*/, std::size_t /*batches*/) {
                             add_runs(device, measurement, runs, tuning.task_chunks);
                         });
        }
        finish_pairs(device, measurement, finds.size());
        consume({pairs.data(), finds.size()});
    };
    find_pairs(device, a, b, selection, tuning.batch_size, measure);
}

}  // namespace shoal::cocluster
