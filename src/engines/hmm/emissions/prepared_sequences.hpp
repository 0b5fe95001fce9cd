#pragma once

#include "engines/hmm/emissions/family.hpp"
#include "engines/hmm/emissions/gaps.hpp"

namespace shoal::hmm {

// Sequences, with what the host works out about them once for all models of one family and size.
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
