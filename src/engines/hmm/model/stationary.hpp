#pragma once

#include "core/cpu.hpp"
#include "engines/hmm/model/model.hpp"

namespace shoal::hmm {

// Returns the share of its time that the chain spends in each state in the long run. If that depends on where
// it begins, it begins at the model's start. A state that the chain leaves for good keeps a tiny probability,
// so whatever was possible from the start stays possible.
Vector<double> stationary_distribution(Cpu& cpu, const Model& model);

}  // namespace shoal::hmm
