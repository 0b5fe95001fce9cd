// One update by the textbook's formulas, and what the tests of training share.
#pragma once

#include "engine/engines/hmm/oracles.hpp"
#include "engines/hmm/hmm.hpp"

namespace shoal::hmm::oracle {

inline bool has_matrices(const Model& model) {
    return model.covariances.size() > model.means.size();
}

// With full covariances, no number may be missing.
Model updated(const Model& model, const Sequences& sequences);

// Returns the model without its parameters.
Model outline_of(Model model);

// Returns the options for exactly that many updates.
TrainingOptions updates(std::int32_t count);

void expect_close(const Model& actual, const Model& expected, double tolerance);

}  // namespace shoal::hmm::oracle
