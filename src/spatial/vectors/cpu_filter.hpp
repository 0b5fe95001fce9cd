// The CPU's filter, which is a blocked matrix product in floats.
#pragma once

#include "core/cpu.hpp"
#include "spatial/vectors/pair_block.hpp"
#include "spatial/vectors/sketch.hpp"

namespace shoal::spatial {

// This holds the rounded vectors of a range of slots, in panels of `width` slots whose elements are
// interleaved. Where memory is short, only those of the current block are kept.
struct Panels {
    // Scores are checked after each stage of this many dimensions, and given up if they must end negative.
    static constexpr std::size_t stage = 64;

    std::size_t width;
    Index first = 0;
    Index slots = 0;
    // The layout is [panel][dimension][slot].
    Vector<float> elements{};
    // This is the most that a slot's later stages can add to a score. The layout is [panel][stage][slot].
    Vector<float> max_gains{};
};

template <>
class Filter<Cpu> {
public:
    static constexpr Index row_panel = 6;
    static constexpr Index column_panel = 16;

    Filter(Cpu& /*cpu*/, const Sketch& sketch)
        : sketch_(sketch),
          keeps_all_columns_(sketch.slots * sketch.filtered_dimensions * sizeof(float) <
                             Cpu::available_bytes() / 8) {}

    // Products of tiny floats would be subnormal, which is slow.
    static float round(double x) { return std::abs(x) < 1e-10 ? 0 : static_cast<float>(x); }
    // Returns the column, within its group, that a bit of a word stands for.
    static Index column_of(Index bit) { return bit; }

    // Returns the side of the largest square block.
    Index side() const;
    // Returns the most rows that a block of any shape should have.
    Index max_rows() const { return side(); }

    // This filter has the columns, and `queries` has the rows. They may be the same filter.
    void score(Cpu& cpu, Filter& queries, const PairBlock& block);

private:
    void pack(Cpu& cpu, Panels& panels, Index first, Index slots, Index padding) const;

    Sketch sketch_;
    bool keeps_all_columns_;
    Panels rows_{row_panel};
    Panels columns_{column_panel};
};

}  // namespace shoal::spatial
