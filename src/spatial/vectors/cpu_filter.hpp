// The CPU's filter, which is a blocked matrix product. Products take 16-bit integers, of which a processor
// multiplies twice as many at a time as of floats. Differences take floats.
#pragma once

#include "core/cpu.hpp"
#include "spatial/vectors/pair_block.hpp"
#include "spatial/vectors/sketch.hpp"

namespace shoal::spatial {

// This holds the rounded vectors of a range of slots, in panels of `width` slots whose words are interleaved.
// A *word* is two integers or one float.
struct PackedVectors {
    // Scores are checked after each stage of this many words, and given up if they must end negative.
    static constexpr std::size_t stage = 32;

    std::size_t width;
    Index first = 0;
    Index slots = 0;
    std::size_t length = 0;        // This counts the words of a vector.
    Vector<std::int32_t> words{};  // The layout is [panel][word][slot].
    Vector<float> steps{};         // An element is its integer times the step of its slot.
    // This is the most that a slot's later stages can add to a score. The layout is [panel][stage][slot].
    Vector<float> max_gains{};

    std::size_t stages() const { return divide_up(length, stage); }
};

template <>
class Filter<Cpu> {
public:
    static constexpr Index column_panel = 16;

    // Rounds the elements of one vector to what the filter holds.
    struct Rounding {
        Rounding(const Sketch& sketch, Index row);

        double operator()(double x) const {
            return step == 0 ? static_cast<float>(x) : whole_steps(x) * double{step};
        }
        std::int32_t whole_steps(double x) const {
            return static_cast<std::int32_t>(x * per_step + std::copysign(0.5, x));
        }

        float step = 0;  // This is 0 for floats.
        double per_step = 0;
    };

    Filter(Cpu& /*cpu*/, const Sketch& sketch) : sketch_(sketch) {}

    // Returns the column, within its group, that a bit of a word stands for.
    static Index column_of(Index bit) { return bit; }

    // Returns the side of the largest square block.
    Index side() const;
    // Returns the most rows that a block of any shape should have.
    Index max_rows() const { return side(); }

    // This filter has the columns, and `queries` has the rows. They may be the same filter.
    void score(Cpu& cpu, Filter& queries, const PairBlock& block);

private:
    void pack(Cpu& cpu, PackedVectors& packed, Index first, Index slots) const;

    Sketch sketch_;
    PackedVectors rows_{1};
    PackedVectors columns_{column_panel};
};

}  // namespace shoal::spatial
