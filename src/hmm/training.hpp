// Fits a model to sequences.
//
// Without labels or an initial model, training is a search. Each seeded start gets a few updates on a sample
// of the data, which is called screening. The best few then converge on all the data, and the likeliest wins.
#pragma once

#include "hmm/passes.hpp"

namespace shoal::hmm {

inline constexpr std::int32_t screening_updates = 50;
inline constexpr std::size_t finalists = 3;

// Returns the number of steps in the sample.
inline std::size_t screening_steps(const Model& model) {
    return std::max<std::size_t>(16384, 256 * model.states);
}

Model train(Cpu& host, OpenPasses open_passes, const TrainingRequest& request);

}  // namespace shoal::hmm
