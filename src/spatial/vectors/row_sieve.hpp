// Finds the few rows of a tile that can reach a tile of columns at all.
//
// A tile is scored for the sake of the row that comes nearest to the plane between two cells, but most of its
// rows are much farther. One dot product with the other centre tells, where scoring takes 128. Only the CPU
// does this, because tensor cores score a whole tile as fast as a part of it.
#pragma once

#include "spatial/vectors/vector_cells.hpp"

namespace shoal::spatial {

class RowSieve {
public:
    RowSieve(Cpu& cpu, const CellPairs& cells, const PairBlock& strip);

    // Returns PairBlock::wanted_rows for a block of the strip. They last until the next call.
    const lanes::Mask* select(Cpu& cpu, const PairBlock& block, const float* reaches);

private:
    lanes::Mask rows_in_reach(const PairBlock& block, Index band, Index cell, const float* reaches) const;

    CellPairs cells_;
    PanelArrays<Cpu> arrays_;
    PanelVectors rows_;
    Vector<float> own_products_;
    Vector<lanes::Mask> wanted_;
};

}  // namespace shoal::spatial
