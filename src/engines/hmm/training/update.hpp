// Turns counts into the likeliest model. This is the M step of Baum-Welch, and all of fitting to labels.
#pragma once

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/hmm.hpp"
#include "engines/hmm/model/data_summary.hpp"
#include "engines/hmm/training/collapse.hpp"

namespace shoal::hmm {

enum class StartRule : std::uint8_t { fitted, stationary, kept };

// A model that is being trained.
struct CandidateFit {
    Model model;
    std::int32_t max_updates = 0;
    Fit fit{.log_likelihood = -infinity};
    // For each Gaussian and dimension, this is the expected number of steps behind its latest update.
    Vector<double> weights{};
    // If these are given, they replace the updater's floors. Each state has a row of all dimensions.
    Vector<double> floors{};
    // These are laid out alike. Where a state holds repeated values they have its floor, and elsewhere 0.
    Vector<double> repeat_floors{};
    StartRule start_rule = StartRule::fitted;
    // This is set when its training ends.
    Collapse collapse{};
    bool has_twins = false;  // A search among starts sets this.

    bool is_stationary() const { return start_rule == StartRule::stationary; }
    bool may_be_updated() const { return fit.iterations < max_updates; }
};

// Any number of threads may use one at once.
class Updater {
public:
    // The floors of the variances come from the data, or without it from the model. The arguments must
    // outlive the updater, apart from the model.
    Updater(const Model& basis, const DataSummary* data, const TrainingOptions& options,
            double usual_pseudocount = 0);

    // Writes the rows of Counts::centres, which begin `stride` numbers apart.
    void write_centres(const Model& model, double* centres, std::size_t stride) const;
    // Returns zero counts, ready for an E step under this model.
    Counts empty_counts(Cpu& cpu, const Model& model, std::size_t gaps) const;

    // Makes a candidate obey the options that its updates will keep: the least variances, and a stationary
    // start.
    void begin(Cpu& cpu, CandidateFit& candidate) const;
    // Keeps the variances at or above these floors from now on, apart from those of repeated values.
    void hold_above(Cpu& cpu, CandidateFit& candidate, std::span<const double> floors) const;
    // The counts must have been taken under the candidate's model.
    void update(Cpu& cpu, CandidateFit& candidate, const Counts& counts) const;
    // Sets the candidate's collapse and its model's floored states.
    void judge(Cpu& cpu, CandidateFit& candidate) const;

    // Takes what an E step found on that many steps. Returns true if the candidate was updated, and false if
    // its training has ended. So the log-likelihood that it ends with is that of its model.
    bool take_round(Cpu& cpu, CandidateFit& candidate, double log_likelihood, std::size_t steps,
                    const Counts& counts) const;

private:
    void own_floors(Cpu& cpu, CandidateFit& candidate) const;
    void floor_repeats(Cpu& cpu, CandidateFit& candidate) const;

    const DataSummary* data_;
    const TrainingOptions& options_;
    double pseudocount_;
    Vector<double> default_floors_;
    Vector<double> min_variances_;
    Vector<double> floors_;  // Each is the greater of those two.
};

// Orders the states, if they have no names and an order is given, and checks the model.
TrainingResult result_of(Cpu& cpu, CandidateFit winner, std::optional<StateOrder> order);

}  // namespace shoal::hmm
