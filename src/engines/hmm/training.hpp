// Fits one model to sequences, with a whole device for each pass over them.
#pragma once

#include "engines/hmm/passes.hpp"

namespace shoal::hmm {

TrainingResult train(Cpu& host, OpenPasses open_passes, const TrainingRequest& request);

// This is defined in counts_array.cpp.
Vector<double> take_counts(Cpu& host, OpenPasses open_passes, const CountsRequest& request);

}  // namespace shoal::hmm
