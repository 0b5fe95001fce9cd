// What the host works out about sequences before a device sweeps them.
#pragma once

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/family.hpp"

namespace shoal::hmm {

// A gap is a step that misses some dimensions, under a model with full covariances. Its likelihood is that of
// the marginal distribution of the other dimensions. Each pattern of missing dimensions needs its own
// Cholesky factors, so the host scores the gaps and adds up their statistics, one pattern at a time.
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

// These serve all models of one family and size.
struct PreparedSequences : Sequences {
    PreparedSequences(Cpu& cpu, const Sequences& sequences, const Model& model);
    PreparedSequences(const PreparedSequences&) = delete;
    PreparedSequences& operator=(const PreparedSequences&) = delete;

    // Returns true if the step emits nothing.
    bool is_missing_step(std::size_t step) const;

    // Returns pointers into host memory. The caller supplies the model's parameters and the gaps' scores.
    EmissionData emission_data(const Model& model) const;

    // In an autoregression, each step's number is followed by the earlier ones on which it depends. A column
    // may have functions of its number, such as the logarithm. `numbers` then points into `derived_numbers`.
    std::size_t numbers_per_step;
    Vector<double> derived_numbers;
    // This is the part of each step's score that is the same in every state, or empty if there is none.
    Vector<double> shared_scores;
    Gaps gaps;
};

}  // namespace shoal::hmm
