// A chunk's effect on its entry vector is linear in the semiring, so it is a matrix. Sweeping the chunk once
// from each single state gives that matrix's rows. This takes as many sweeps as there are states, but needs
// no guess.
#pragma once

#include "engines/hmm/sweep/passes.hpp"

namespace shoal::hmm {

class TransferMatrices {
public:
    TransferMatrices(Passes& passes, Semiring semiring, Direction direction, Vector<Chunk> chunks,
                     std::size_t states);

    // Computes the exit that a sweep of chunks[chunk] would reach from `entry`. It is exact in Max, and
    // differs only by rounding otherwise.
    void apply(std::size_t chunk, const double* entry, double* exit) const;

private:
    template <class S>
    void apply_in(std::size_t chunk, const double* entry, double* exit) const;

    Semiring semiring_;
    Direction direction_;
    std::vector<PassResult> from_state_;
};

}  // namespace shoal::hmm
