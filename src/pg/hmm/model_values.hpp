// Between the server's values and a model.
#pragma once

#include "hmm/model.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

// Runs engine code that reads, checks or writes about that many bytes of a model. Where that may take long,
// it runs on a thread, so that a cancel is served.
void handle_model(std::size_t bytes, FunctionRef<void(const Job&)> body);

// Reads an array of numbers for a model.
hmm::Tensor read_tensor(Datum array, std::string_view name);

hmm::Model checked_model(hmm::Fields fields);
Datum model_datum(const hmm::Model& model);
hmm::Model read_model(std::string_view bytes);

// Bytes that stand for a value: its TOAST pointer if it has one, else itself, compressed or not. Each says
// its own length, so several can be strung together.
std::string_view identity_of(Datum value);

}  // namespace shoal::pg
