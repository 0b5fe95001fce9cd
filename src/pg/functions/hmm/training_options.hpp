#pragma once

#include "engines/hmm/hmm.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

// Reads the jsonb object of options that the training functions take. NULL stands for the default, both as
// the whole argument and as the value of one option.
hmm::TrainingOptions read_training_options(NullableDatum jsonb);

}  // namespace shoal::pg
