// Searches a VectorIndex with a bound for each query that shrinks as the search goes on. After each block the
// queries' biases are tightened, so the filter passes ever fewer pairs.
//
// Each block has up to as many columns as all before it. A search for the k nearest then measures at most
// about k pairs in each, and so few in all.
#pragma once

#include "spatial/vectors/pair_queue.hpp"
#include "spatial/vectors/tile_order.hpp"
#include "spatial/vectors/vector_index.hpp"

namespace shoal::spatial {

// A query whose bound is this needs no more pairs.
inline constexpr double search_is_over = -1;

using Sift = FunctionRef<void(const PairBlock&)>;

// This is the state of sweep_vectors() for one strip of queries.
template <class Search>
struct SweepStrip {
    Search search;
    Sketch sketch;
    Sketch index;
    const Rounded* rounded;
    float* row_biases;
    float* reaches;
    Index first;

    SHOAL_HD void tighten(Index row) const {
        const Index slot = first + row;
        const double bound = search.bound(slot);
        row_biases[slot] = bound < 0 ? float{Biases::never} : Biases::of_row(sketch, rounded[slot], bound);
        reaches[row] = bound < 0 ? -HUGE_VALF : sketch.reach(bound);
    }
};

template <class Device, class Search>
void visit_block(Device& device, SweepStrip<Search> strip, PairBlock block) {
    const StopToken stop = device.stop_token();
    const auto visit_band = [=] SHOAL_HD(Index band) {
        const Index row = band * lanes::count;
        const Index first = strip.first + row;
        if (block.column_tile(row, 0) == no_index) return;
        const lanes::Mask rows = lanes::first(block.rows - row);
        const auto take = [&](Index slot, Index other, double distance) {
            if (strip.search.bound(slot) >= 0) strip.search.take(slot, other, distance);
        };
        PairQueue<decltype(take)> queue(strip.sketch, strip.index, take);
        for_each_passed<Device>(block, {band, rows, 0, block.width}, stop, [&](Index lane, Index other) {
            if (strip.search.bound(first + lane) >= 0 && strip.search.wants(first + lane, other))
                queue.add(first + lane, other);
        });
        queue.flush();
        lanes::each(rows, [&](Index lane) { strip.tighten(row + lane); });
    };
    lanes::for_each_group(device, block.bands(), visit_band, 1);
}

// Searches for the slots of `queries` from `begin`, which starts a tile, up to `end`. This changes their row
// biases. `queries` may be the index itself, and `sets` is as in CellPairs. The Search has these members, and
// one thread at a time calls them for a slot:
//     bound_shrinks                 is false if a bound stays the same until the query's search is over
//     bound(slot)                   returns the reduced distance within which the query still wants rows
//     wants(slot, other)            is asked once for each slot within the bound, and for some others
//     take(slot, other, distance)   gets the pairs that were wanted
// If there is a `sift`, it sees each scored block first, and may clear pairs in it.
template <class Device, class Search>
void sweep_vectors(Device& device, VectorIndex<Device>& queries, VectorIndex<Device>& index, Index begin,
                   Index end, Search search, const Index* sets = nullptr, std::optional<Sift> sift = {}) {
    assert(begin % PairBlock::tile == 0);
    if (begin == end) return;
    // Even the first tile is taken in parts that double, as ranges of the bits of each word.
    constexpr std::array<std::uint64_t, 5> parts{0xF, 0xF0, 0xFF00, 0xFFFF0000, 0xFFFFFFFF00000000};
    // A block is as wide as all before it, divided by this. Starting a block costs the CPU little, and
    // narrower ones leave it fewer pairs to measure.
    constexpr Index divisor = std::is_same_v<Device, Cpu> && Search::bound_shrinks ? 4 : 1;
    const Index most_width = index.filter.side() / PairBlock::tile;
    TileOrder<Device> order(device, {queries.sorted(), index.sorted(), sets},
                            std::min(end - begin, index.filter.max_rows()), index.block_pairs());
    const char* phase = device.job().phase();
    for (Index first = begin; first < end;) {
        PairBlock block{first, std::min(order.next_rows(), end - first), queries.row_biases.data(),
                        index.column_biases.data(), nullptr};
        const SweepStrip<Search> strip{
            search,          queries.sketch, index.sketch, queries.rounded.data(), queries.row_biases.data(),
            order.reaches(), first};
        device.for_each(block.rows,
                        [=] SHOAL_HD(std::size_t row) { strip.tighten(static_cast<Index>(row)); });
        order.begin_strip(device, block);
        for (Index taken = 0; order.next(device, block, std::clamp<Index>(taken / divisor, 1, most_width));
             taken += block.width) {
            device.job().enter(phase,
                               first + std::size_t{block.rows} * taken / PairBlock::tiles_in(index.size()),
                               queries.size());
            const bool is_in_parts = Search::bound_shrinks && taken == 0;
            for (std::size_t part = 0; part < (is_in_parts ? parts.size() : 1); ++part) {
                block.bits = is_in_parts ? parts[part] : ~std::uint64_t{0};
                index.filter.score(device, queries.filter, block);
                if (sift) (*sift)(block);
                visit_block(device, strip, block);
            }
        }
        first += block.rows;
    }
}

}  // namespace shoal::spatial
