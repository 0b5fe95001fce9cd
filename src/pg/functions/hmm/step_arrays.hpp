// The arrays in which SQL gets the results for the steps of one sequence.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "pg/output/values.hpp"

namespace shoal::pg {

// Returns an array for the caller to fill, or null for Task::likelihood.
ArrayType* allocate_result(hmm::Task task, std::size_t steps, std::size_t states);

// Throws now what allocate_result would throw after the work.
void check_result_size(hmm::Task task, std::size_t steps, std::size_t states);

std::size_t output_bytes_per_step(hmm::Task task, std::size_t states);

// This is a float8[] that has NULL for each missing number. If all are missing, it is NULL itself.
struct KnownNumbers {
    std::span<const double> numbers;
};

NullableDatum to_datum(const KnownNumbers& list, Allocate allocate);

}  // namespace shoal::pg
