// The CPU's inner loops, which Highway compiles for each instruction set and chooses among at run time. Rows
// have the stride of ModelTables. Each function returns early when the job is stopped.
#pragma once

#include "engines/hmm/sweep/backtrack.hpp"
#include "engines/hmm/sweep/scoring.hpp"

namespace shoal::hmm {

inline constexpr std::size_t most_simd_chunks = 16;

// The semiring must be Real or Max.
void simd_score(Semiring semiring, const Scoring& scoring, std::span<const Chunk> chunks, StopToken stop);

// The semiring must be Real or Max. All chunks advance together, and share each load of the matrix.
void simd_sweep(Semiring semiring, const Sweep& sweep);

void simd_trace(const Backtrack& trace);

void simd_add_pair_products(const Sweep& smoothed, std::size_t rows, double* products);

void simd_accumulate(const Accumulator& accumulator, std::span<const Chunk> chunks, StopToken stop,
                     double* sums);

}  // namespace shoal::hmm
