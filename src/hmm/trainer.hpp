#pragma once

#include "hmm/chunked_sweeps.hpp"
#include "hmm/update.hpp"

namespace shoal::hmm {

// Runs the EM algorithm on one set of sequences. They stay on the device from one update to the next, and
// from one model to the next. All models must have the family and size of `initial`.
class Trainer {
public:
    Trainer(Cpu& host, OpenPasses open_passes, const Sequences& sequences, const DataSummary& data,
            const Model& initial, const TrainingOptions& options);

    // Updates a model until it converges, at most max_updates times. `phase` names the work in progress
    // reports.
    Model baum_welch(Model model, std::int32_t max_updates, const char* phase);
    // Returns the likeliest model given each step's state, which counts from 1.
    Model fit_labels(Model model, std::span<const std::int32_t> labels);

private:
    ChunkedSweeps sweeps_in(Semiring semiring, FunctionRef<bool(std::size_t)> is_wanted);
    double total_log_likelihood() const;
    void score();
    Counts expected_counts(const Model& model);
    Counts count_labels(const Model& model, std::span<const std::int32_t> labels) const;

    Cpu& cpu_;
    PreparedSequences sequences_;
    Updater updater_;
    std::unique_ptr<Passes> passes_;
    std::size_t states_;
    SequenceResults results_;
    ChunkedSweeps all_sequences_;  // in scaled probabilities
    double least_gain_;            // of log-likelihood in an update, below which training has converged
};

}  // namespace shoal::hmm
