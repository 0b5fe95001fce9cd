// A gap is a step that misses some dimensions, under a model with full covariances. Its likelihood is that of
// the marginal distribution of the other dimensions. Each pattern of missing dimensions needs its own
// Cholesky factors, so the host scores the gaps and adds up their statistics, one pattern at a time.
#pragma once

#include "core/cpu.hpp"
#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {

class Gaps {
public:
    Gaps() = default;
    Gaps(Cpu& cpu, const Sequences& sequences, std::size_t dimensions);

    std::size_t count() const { return steps_.size(); }
    // Gives each step its gap or no_index. It is empty if there are no gaps.
    const Vector<Index>& of_step() const { return of_step_; }

    // Returns one row of log-likelihoods for each gap, with a column for each state.
    Vector<double> scores(Cpu& cpu, const Model& model) const;
    // Adds to counts.sums the moments that the complete steps are expected to have, by counts.gap_weights.
    void accumulate(Cpu& cpu, const Model& model, Counts& counts) const;

private:
    std::span<const double> numbers_of(std::size_t step) const {
        return numbers_.subspan(step * dimensions_, dimensions_);
    }
    template <class Visit>
    void for_patterns(Cpu& cpu, const Model& model, const Visit& visit) const;
    Vector<double> gaussian_scores(Cpu& cpu, const Model& model) const;

    std::span<const double> numbers_;
    std::size_t dimensions_ = 0;
    Vector<std::size_t> steps_;          // Each gap has its step here. The gaps of one pattern are together.
    Vector<std::size_t> pattern_start_;  // This holds each pattern's first gap, and then the number of gaps.
    Vector<Index> of_step_;
};

}  // namespace shoal::hmm
