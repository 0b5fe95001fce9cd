// Runs the searches of many small fits in rounds.
#pragma once

#include "engines/hmm/training/batch/batch_training.hpp"

namespace shoal::hmm {

// Estimates the memory that a row takes meanwhile.
std::size_t lockstep_bytes(const TrainingRequest& row);

// Trains the chosen rows, which must be small fits of one width, and sets their results. Returns those that
// need what only a single fit has: sweeps in logarithms, gaps, or the error that explains why they allow no
// model.
Vector<Index> run_in_lockstep(Cpu& host, BatchDevice& device, const BatchTrainingRequest& request,
                              std::span<const Index> chosen, BatchTrainingResult& results);

}  // namespace shoal::hmm
