#pragma once

#include "engines/hmm/sweep/chunked_sweeps.hpp"
#include "engines/hmm/training/update.hpp"

namespace shoal::hmm {

// Takes the expected counts of one set of sequences. They stay on the device from one update to the next, and
// from one model to the next. All models must have the family and size of `basis`.
class Trainer {
public:
    Trainer(const SweepDevice& device, const Sequences& sequences, const Model& basis);

    // Updates a candidate until the updater ends its work. `phase` names that work in progress reports.
    void baum_welch(const Updater& updater, CandidateFit& candidate, const char* phase);
    // Makes the candidate the likeliest model given each step's state, which counts from 1.
    void fit_labels(const Updater& updater, CandidateFit& candidate, std::span<const std::int32_t> labels);

    // This is the E step. It scores the sequences too.
    Counts expected_counts(const Updater& updater, const Model& model);
    // Returns the log-likelihood under the latest model. Throws if a sequence is impossible.
    double total_log_likelihood() const;

private:
    ChunkedSweeps sweeps_in(Semiring semiring, FunctionRef<bool(std::size_t)> is_wanted);
    void score(const Model& model);
    Counts sweep_counts(FunctionRef<Counts()> empty_counts);
    Counts count_labels(const Updater& updater, const Model& model,
                        std::span<const std::int32_t> labels) const;

    Cpu& cpu_;
    PreparedSequences sequences_;
    std::unique_ptr<Passes> passes_;
    std::size_t states_;
    SequenceResults results_;
    ChunkedSweeps all_sequences_;  // These sweeps use scaled probabilities.
};

}  // namespace shoal::hmm
