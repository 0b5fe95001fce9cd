// Scoring and decoding sequences under a given model.
#pragma once

#include "engines/hmm/passes.hpp"

namespace shoal::hmm {

InferenceResult infer(Cpu& host, OpenPasses open_passes, const InferenceRequest& request);
std::optional<Model> advance_model(Cpu& host, OpenPasses open_passes, const AdvanceRequest& request);

}  // namespace shoal::hmm
