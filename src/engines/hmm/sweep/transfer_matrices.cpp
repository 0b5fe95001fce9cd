#include "engines/hmm/sweep/transfer_matrices.hpp"

#include <algorithm>
#include <numeric>

namespace shoal::hmm {

TransferMatrices::TransferMatrices(Passes& passes, Semiring semiring, Direction direction,
                                   Vector<Chunk> chunks, std::size_t states)
    : semiring_(semiring), direction_(direction) {
    for (Chunk& chunk : chunks) chunk.length -= std::exchange(chunk.lookahead, 0);
    with_semiring(semiring, [&]<class S>(S) {
        for (std::size_t state = 0; state < states; ++state) {
            Boundaries entries(chunks.size() * states, S::zero);
            for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk)
                entries[chunk * states + state] = S::one;
            from_state_.push_back(passes.sweep(semiring, direction, chunks, entries));
        }
    });
}

void TransferMatrices::apply(std::size_t chunk, const double* entry, double* exit) const {
    with_semiring(semiring_, [&]<class S>(S) { apply_in<S>(chunk, entry, exit); });
}

// Each row was rescaled on its own, so its weight is the entry times the scale that it lost.
template <class S>
void TransferMatrices::apply_in(std::size_t chunk, const double* entry, double* exit) const {
    const std::size_t k = from_state_.size();
    std::vector<double> log_weights(k);
    for (std::size_t i = 0; i < k; ++i) {
        const ChunkResult& result = from_state_[i].results[chunk];
        const double log_entry = S::semiring == Semiring::real ? std::log(entry[i]) : entry[i];
        log_weights[i] = (result.flags & impossible) != 0 ? -infinity : log_entry + result.log_scale;
    }
    std::fill_n(exit, k, S::zero);
    const double peak = std::ranges::max(log_weights);
    if (peak == -infinity) return;
    for (std::size_t i = 0; i < k; ++i) {
        const double weight = S::from_logs(log_weights[i], peak);
        const double* reached = &from_state_[i].exits_of(direction_)[chunk * k];
        for (std::size_t j = 0; j < k; ++j) exit[j] = S::multiply_add(weight, reached[j], exit[j]);
    }
    const double factor = S::inverse(std::accumulate(exit, exit + k, S::zero, S::plus));
    for (std::size_t j = 0; j < k; ++j) exit[j] = S::floored(S::times(exit[j], factor));
}

}  // namespace shoal::hmm
