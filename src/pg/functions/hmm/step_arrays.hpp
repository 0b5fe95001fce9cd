// The arrays in which SQL gets the path or the probabilities of one sequence.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "pg/server/array.hpp"

namespace shoal::pg {

// Returns an array for the caller to fill, or null for Task::likelihood.
ArrayType* allocate_result(hmm::Task task, std::size_t steps, std::size_t states);

// Throws now what allocate_result would throw after the work.
void check_result_size(hmm::Task task, std::size_t steps, std::size_t states);

std::size_t output_bytes_per_step(hmm::Task task, std::size_t states);

}  // namespace shoal::pg
