// The CPU's hot loops, in the widest instructions that it has. Rows have a ModelTables's stride. All
// functions return early on a stop.
#pragma once

#include "hmm/emission.hpp"
#include "hmm/trace.hpp"

namespace shoal::hmm {

inline constexpr std::size_t most_simd_pieces = 16;

// In Real or Max.
void simd_score(Algebra algebra, const Scoring& scoring, std::span<const Piece> pieces, StopToken stop);

// In Real or Max, with all pieces in step.
void simd_sweep(Algebra algebra, const Sweep& sweep);

void simd_trace(const Trace& trace);

void simd_add_pair_products(const Sweep& smoothed, std::size_t rows, double* products);

void simd_tally(const Tally& tally, std::span<const Piece> pieces, StopToken stop, double* sums);

}  // namespace shoal::hmm
