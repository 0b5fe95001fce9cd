// Models to start training from, when the user gives none.
#pragma once

#include "hmm/update.hpp"

namespace shoal::hmm {

// Gives a model that has only its family, sizes and names the parameters of states that are all alike.
Model uniform_model(Cpu& cpu, Model blank, const DataSummary& data);

// Makes the states of a uniform model differ widely. Near-uniform starts sit on a plateau that Baum-Welch
// mistakes for a summit. Successive attempts alternate between kinds of start.
Model random_start(Cpu& cpu, Model uniform, const Sequences& sample, const DataSummary& data,
                   const TrainingOptions& options, int attempt);

// At most about `steps` steps, in stretches spread evenly over the sequences.
SequenceStore sample_of(const Sequences& sequences, std::size_t dimensions, std::size_t steps);

// Moves a model a little towards another, to undo the zeros that fitting a sample leaves.
void soften(Cpu& cpu, Model& model, const Model& towards);

// Numbers the states in order of their mean emission.
Model sort_states(Cpu& cpu, Model model);

}  // namespace shoal::hmm
