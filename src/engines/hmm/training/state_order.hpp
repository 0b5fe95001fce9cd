// Renumbers the states of a trained model, so that fits from different starts can be compared.
#pragma once

#include "engines/hmm/hmm.hpp"

namespace shoal::hmm {

// The states must have no names. A mixture's components are ordered by their means.
void sort_states(Cpu& cpu, Model& model, StateOrder key);

}  // namespace shoal::hmm
