#pragma once

#include "spatial/lanes.hpp"

namespace shoal::spatial {

// Pairs for a filter to score. The block's rows are consecutive slots of the queries. Each *tile* of 128 of
// them is paired with `width` tiles of the index's slots, which are its columns. The filter writes a word for
// each row and each *group* of 64 columns, with a bit set for each score that is not negative.
//
// In the members, a row counts from the start of the block, and `step` is one of the `width` pairings.
struct PairBlock {
    static constexpr Index group = 64;
    static constexpr Index tile = 128;
    static constexpr Index tile_groups = tile / group;

    Index first_row;  // This starts a tile.
    Index rows;
    // Both are indexed by slot, and padded to whole tiles.
    const float* row_biases;
    const float* column_biases;
    std::uint64_t* words;
    // A self-join that wants each pair once sets this. Tiles below the diagonal are then left out.
    bool is_upper_triangle = false;
    Index width = 0;
    // The layout is [tile of rows][step]. If this is null, all rows take the tiles from `first_tile` on.
    const Index* column_tiles = nullptr;
    Index first_tile = 0;
    // If this is not null, only these rows of each *band* of 32 are scored. The layout is [step][band].
    const lanes::Mask* wanted_rows = nullptr;
    // Only these bits of each word are read, so a filter need not score the others.
    std::uint64_t bits = ~std::uint64_t{0};

    SHOAL_HD static Index tiles_in(std::size_t slots) { return static_cast<Index>(divide_up(slots, tile)); }
    SHOAL_HD static Index padded(std::size_t slots) { return tiles_in(slots) * tile; }
    SHOAL_HD Index bands() const { return static_cast<Index>(divide_up(rows, lanes::count)); }

    // Returns no_index if the row's tile sits this step out. Its words then stay unwritten.
    SHOAL_HD Index column_tile(Index row, Index step) const {
        if (column_tiles != nullptr) return column_tiles[row / tile * width + step];
        return is_upper_triangle && first_tile + step < (first_row + row) / tile ? no_index
                                                                                 : first_tile + step;
    }
    SHOAL_HD lanes::Mask scored_rows(Index band, Index step) const {
        if (column_tile(band * lanes::count, step) == no_index) return 0;
        return wanted_rows != nullptr ? wanted_rows[step * bands() + band]
                                      : lanes::first(rows - band * lanes::count);
    }
    SHOAL_HD std::uint64_t& word(Index row, Index step, Index column_group) const {
        return words[std::size_t{step * tile_groups + column_group} * padded(rows) + row];
    }
};

// A filter holds the rounded vectors of one Sketch in the layout that its device needs, and scores blocks.
// It is specialised in cpu_filter.hpp and gpu_filter.cuh, with the same members.
template <class Device>
class Filter;

// These are some of the pairs of one band of a block.
struct BandPairs {
    Index band;
    lanes::Mask rows;
    Index first_step;
    Index end_step;
};

// Calls visit(lane, slot) for each of those pairs that passed the filter. A row has a lane, and the slot is
// the column's.
template <class Device, class Visit>
SHOAL_HD void for_each_passed(const PairBlock& block, BandPairs wanted, StopToken stop, Visit visit) {
    const Index row = wanted.band * lanes::count;
    for (Index step = wanted.first_step; step < wanted.end_step; ++step) {
        const lanes::Mask scored = wanted.rows & block.scored_rows(wanted.band, step);
        for (Index group = 0; group < PairBlock::tile_groups && scored != 0; ++group) {
            const std::uint64_t* words = &block.word(row, step, group);
            const lanes::Mask passed =
                scored & lanes::where([&](std::size_t lane) { return (words[lane] & block.bits) != 0; });
            if (passed == 0) continue;
            if (lanes::must_stop(stop)) return;
            const Index first = block.column_tile(row, step) * PairBlock::tile + group * PairBlock::group;
            lanes::each(passed, [&](Index lane) {
                for (std::uint64_t word = words[lane] & block.bits; word != 0; word &= word - 1)
                    visit(lane, first + Filter<Device>::column_of(lowest_bit(word)));
            });
        }
    }
}

}  // namespace shoal::spatial
