// Turns counts into the likeliest model. This is the M step of Baum-Welch, and all of fitting to labels.
#pragma once

#include "hmm/counts.hpp"
#include "hmm/data_summary.hpp"
#include "hmm/hmm.hpp"
#include "hmm/prepared_sequences.hpp"

namespace shoal::hmm {

class Updater {
public:
    Updater(Cpu& cpu, const PreparedSequences& sequences, const DataSummary& data, const Model& initial,
            const TrainingOptions& options);

    // Returns zero counts, ready for an E step under this model.
    Counts empty_counts(const Model& model) const;
    // The counts must have been taken under this model, and cannot be used again.
    void update(Model& model, Counts& counts) const;

private:
    Cpu& cpu_;
    const PreparedSequences& sequences_;
    const DataSummary& data_;
    TrainingOptions options_;
    Vector<double> variance_floors_;
};

}  // namespace shoal::hmm
