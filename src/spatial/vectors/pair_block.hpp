#pragma once

#include "core/portable.hpp"

namespace shoal::spatial {

// A rectangle of pairs for a filter to score. Its rows are slots of the queries, and its columns are slots of
// the index. The filter writes a word for each row and each group of 64 columns, with a bit set for each
// score that is not negative.
struct PairBlock {
    static constexpr Index group = 64;
    // A block starts at a multiple of this, and the arrays of biases are padded to such a multiple.
    static constexpr Index tile = 128;

    Index first_row;
    Index rows;
    Index first_column;
    Index columns;
    // A self-join sets this for a block on the diagonal. Words wholly below the diagonal may then stay
    // unwritten.
    bool is_upper_triangle;
    // Both are indexed by slot.
    const float* row_biases;
    const float* column_biases;
    std::uint64_t* words;
    // This has a byte for each tile, column by column, or is null. A tile whose byte is 0 has no pair of
    // interest, and its words may stay unwritten.
    const std::uint8_t* marks = nullptr;

    SHOAL_HD static Index padded(Index n) { return static_cast<Index>(divide_up(n, tile) * tile); }
    SHOAL_HD Index groups() const { return static_cast<Index>(divide_up(columns, group)); }
    // In these two, the row and the group count from the start of the block.
    SHOAL_HD bool is_wanted(Index row, Index column_group) const {
        return marks == nullptr ||
               marks[column_group / (tile / group) * (padded(rows) / tile) + row / tile] != 0;
    }
    SHOAL_HD std::uint64_t& word(Index row, Index column_group) const {
        return words[std::size_t{column_group} * padded(rows) + row];
    }
};

// A filter holds the rounded vectors of one Sketch in the layout that its device needs, and scores blocks.
// It is specialised in cpu_filter.hpp and gpu_filter.cuh, with the same members.
template <class Device>
class Filter;

}  // namespace shoal::spatial
