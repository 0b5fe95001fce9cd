// Fitting a model to sequences.
#pragma once

#include "hmm/passes.hpp"

namespace shoal::hmm {

Model train(Cpu& host, OpenPasses open_passes, const TrainingRequest& request);

}  // namespace shoal::hmm
