// From counts to the likeliest model: the M step of Baum-Welch, and all of fitting to labels.
#pragma once

#include "hmm/hmm.hpp"
#include "hmm/passes.hpp"

namespace shoal::hmm {

// Of the numbers that are not missing, by dimension. A constant dimension is given the variance 1.
struct DataSummary {
    DataSummary(Cpu& cpu, const Sequences& sequences, std::size_t dimensions);

    Vector<double> lowest;
    Vector<double> highest;
    Vector<double> mean;
    Vector<double> variance;
};

class Updater {
public:
    Updater(Cpu& cpu, const Evidence& evidence, const DataSummary& data, const Model& initial,
            const TrainingOptions& options);

    Counts empty_counts(const Model& model) const;
    // The counts must be of this model, and are used up.
    Model update(Model model, Counts& counts) const;

private:
    void update_distribution(std::span<double> probabilities, const double* counts, std::size_t stride) const;
    void update_emission(Model& model, const Counts& counts, std::size_t state) const;
    void update_full_gaussian(Model& model, const Counts& counts, std::size_t state) const;

    Cpu& cpu_;
    const Evidence& evidence_;
    const DataSummary& data_;
    TrainingOptions options_;
    Vector<double> variance_floors_;
};

}  // namespace shoal::hmm
