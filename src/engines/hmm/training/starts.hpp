// The models from which training starts when the user gives none.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "engines/hmm/model/data_summary.hpp"

namespace shoal::hmm {

// Takes a model that has only its family, sizes and names, and gives all its states the same parameters.
Model uniform_model(Cpu& cpu, Model model, const DataSummary& data);

// Makes the states of a uniform model differ widely. Near a uniform model the likelihood is so flat that
// Baum-Welch would stop at once. Successive attempts try different kinds of start.
Model random_start(Cpu& cpu, const Model& uniform, const Sequences& sample, const DataSummary& data,
                   const TrainingOptions& options, int attempt);

// Makes the components of a uniform mixture differ, by seeding each state from the steps that have its label.
void seed_components(Cpu& cpu, Model& model, const TrainingRequest& request);

// Mixes a little of the uniform model's probabilities and rates into a model that was fitted to a sample.
// That fit has zeros for whatever the sample lacks, and Baum-Welch never changes a zero.
void mix_with_uniform(Cpu& cpu, Model& model, const Model& uniform);

}  // namespace shoal::hmm
