// Searches a VectorIndex with a bound for each query that shrinks as the search goes on. A batch of queries
// passes over all columns. After each block their biases are tightened, so the filter passes ever fewer
// pairs.
//
// An index with cells is passed several times, from the tiles that lie close to those that lie far. The close
// ones give tight bounds, and most far ones are then out of reach.
#pragma once

#include "spatial/vectors/vector_index.hpp"

namespace shoal::spatial {

// A query whose bound is this needs no more pairs.
inline constexpr double search_is_over = -1;

// This is the state of sweep_vectors() for one batch of queries.
template <class Search>
struct SweepBatch {
    Search search;
    Sketch sketch;
    const Rounded* rounded;
    float* row_biases;
    Index first;
    // These two have one for each row of the batch. A reach is Sketch::reach of the bound.
    float* reaches;
    std::uint8_t* is_loose;
    // This has one for each *band* of 32 rows.
    lanes::Mask* unfinished;
    Index* last_unfinished;

    SHOAL_HD void tighten(Index row) const {
        const Index slot = first + row;
        const double bound = search.bound(slot);
        row_biases[slot] = bound < 0 ? float{Biases::never} : Biases::of_row(sketch, rounded[slot], bound);
        reaches[row] = bound < 0 ? -HUGE_VALF : sketch.reach(bound);
        is_loose[row] = bound >= 0 && search.is_loose(slot) ? 1 : 0;
    }
};

// A loose query would measure nearly all columns of a block. So it takes them in three *stages*, and the
// block is scored again before the later two. This returns the bits of each word that a stage takes: 1, 7
// and 56.
inline constexpr int sweep_stages = 3;
constexpr std::uint64_t bits_of_stage(int stage) {
    constexpr std::uint64_t every_eighth = 0x0101010101010101;
    return stage == 0 ? 1 : stage == 1 ? every_eighth - 1 : ~every_eighth;
}

// Stage 0 finishes most rows. It notes the others in batch.unfinished, and then sets batch.last_unfinished to
// the block's number.
template <class Device, class Search>
void visit_candidates(Device& device, SweepBatch<Search> batch, PairBlock block, int stage, Index number) {
    using lanes::Mask;
    const StopToken stop = device.stop_token();
    const std::uint64_t stage_bits = bits_of_stage(stage);
    const auto visit_band = [=] SHOAL_HD(Index band) {
        const Index row = band * lanes::count;
        const Index first = batch.first + row;
        PassedPairs wanted{row, stage == 0 ? lanes::first(block.rows - row) : batch.unfinished[band], 0,
                           block.groups(), stage_bits};
        if (wanted.rows == 0) return;
        lanes::Each<bool> has_measured;
        const auto visit = [&](Index lane, Index other) {
            if (batch.search.bound(first + lane) >= 0 && batch.search.visit(first + lane, other))
                has_measured[lane] = true;
        };
        const Mask rows = wanted.rows;
        if (stage == 0) {
            lanes::Each<bool> is_loose;
            lanes::each(rows, [&](Index lane) { is_loose[lane] = batch.is_loose[row + lane] != 0; });
            const Mask loose = lanes::where([&](std::size_t lane) { return is_loose[lane]; });
            if (loose != 0) for_each_candidate<Device>(block, wanted, stop, visit);
            const Mask unfinished =
                loose & lanes::where([&](std::size_t lane) { return has_measured[lane]; });
            lanes::each(1, [&](Index /*lane*/) {
                batch.unfinished[band] = unfinished;
                if (unfinished != 0) atomic::store(*batch.last_unfinished, number);
            });
            wanted.rows &= ~unfinished;
            wanted.bits = loose != 0 ? ~stage_bits : ~std::uint64_t{0};
        }
        for_each_candidate<Device>(block, wanted, stop, visit);
        lanes::each(rows & lanes::where([&](std::size_t lane) { return has_measured[lane]; }),
                    [&](Index lane) { batch.tighten(row + lane); });
    };
    lanes::for_each_group(device, divide_up(block.rows, lanes::count), visit_band, 1);
}

// Sets the reach of each tile of rows to the greatest of its rows' reaches, but to no more than `most`.
template <class Device>
void gather_tile_reaches(Device& device, const float* reaches, Index rows, float most, float* tile_reaches) {
    device.for_each(divide_up(rows, PairBlock::tile), [=] SHOAL_HD(std::size_t tile) {
        float reach = -HUGE_VALF;
        for (std::size_t row = tile * PairBlock::tile; row < (tile + 1) * PairBlock::tile && row < rows;
             ++row)
            reach = std::max(reach, reaches[row]);
        tile_reaches[tile] = std::min(reach, most);
    });
}

// Searches for the slots of `queries` from `begin`, which starts a tile, up to `end`. This changes their row
// biases. `queries` may be the index itself. The Search has three members, and one thread at a time calls
// them for a slot:
//     bound(slot)          returns the reduced distance within which the query still wants rows
//     is_loose(slot)       returns true if the bound will shrink much once a few rows have been seen
//     visit(slot, other)   is called once for each slot of the index within the bound, and for some others;
//                          it returns true if it measured the pair
template <class Device, class Search>
void sweep_vectors(Device& device, VectorIndex<Device>& queries, VectorIndex<Device>& index, Index begin,
                   Index end, Search search) {
    assert(begin % PairBlock::tile == 0);
    if (begin == end) return;
    const Index columns = index.sketch.slots;
    const CellsView cells = index.cells.view;
    const bool has_cells = cells.centres > 0;
    Filter<Device>& filter = index.filter;
    // With cells, the wanted tiles lie near the diagonal, and square blocks hold the most of them.
    const Index max_rows =
        PairBlock::padded(std::min(end - begin, has_cells ? filter.side() : filter.max_rows()));
    const std::size_t width = std::size_t{filter.side()} * filter.side() / max_rows;
    const Index max_columns =
        PairBlock::padded(static_cast<Index>(std::min<std::size_t>({width, filter.side(), columns})));
    ArrayOn<Device, std::uint64_t> words(std::size_t{max_rows} * max_columns / PairBlock::group);
    ArrayOn<Device, float> reaches(max_rows);
    ArrayOn<Device, std::uint8_t> is_loose(max_rows);
    ArrayOn<Device, lanes::Mask> unfinished(max_rows / lanes::count);
    auto last_unfinished = filled(device, 1, Index{0});
    ArrayOn<Device, float> tile_reaches(max_rows / PairBlock::tile);
    TileMarks<Device> marks(queries.cells.view, cells, max_rows, columns, max_columns);
    const float* tile_reach = tile_reaches.data();
    const auto reach_of = [=] SHOAL_HD(Index tile) { return tile_reach[tile]; };
    // Pass i takes the tiles whose gap is above gaps[i], and at most gaps[i + 1].
    const float r = cells.radius;
    const std::array gaps{-HUGE_VALF, 0.0F, r / 2, r, 2 * r, 4 * r, HUGE_VALF};
    const std::size_t passes = has_cells ? gaps.size() - 1 : 1;
    const char* phase = device.job().phase();

    Index blocks = 0;
    for (Index first = begin; first < end; first += max_rows) {
        const Index rows = std::min(max_rows, end - first);
        const SweepBatch<Search> batch{.search = search,
                                       .sketch = queries.sketch,
                                       .rounded = queries.rounded.data(),
                                       .row_biases = queries.row_biases.data(),
                                       .first = first,
                                       .reaches = reaches.data(),
                                       .is_loose = is_loose.data(),
                                       .unfinished = unfinished.data(),
                                       .last_unfinished = last_unfinished.data()};
        device.for_each(rows, [=] SHOAL_HD(std::size_t row) { batch.tighten(static_cast<Index>(row)); });
        for (std::size_t pass = 0; pass < passes; ++pass) {
            PairBlock block{first,       rows, 0, 0, false, batch.row_biases, index.column_biases.data(),
                            words.data()};
            if (has_cells)
                gather_tile_reaches(device, reaches.data(), rows, gaps[pass + 1], tile_reaches.data());
            marks.mark_strip(device, block, gaps[pass], reach_of);
            for (; block.first_column < columns; block.first_column += block.columns) {
                block.columns = std::min(max_columns, columns - block.first_column);
                if (!marks.select(block)) continue;
                const std::size_t done = rows * (pass * columns + block.first_column) / (passes * columns);
                device.job().enter(phase, first + done, queries.sketch.slots);
                ++blocks;
                for (int stage = 0; stage < sweep_stages; ++stage) {
                    filter.score(device, queries.filter, block);
                    visit_candidates(device, batch, block, stage, blocks);
                    if (device.read(batch.last_unfinished) != blocks) break;
                }
            }
        }
    }
}

}  // namespace shoal::spatial
