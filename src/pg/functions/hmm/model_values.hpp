// Converts between the server's values and models.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "pg/functions/hmm/names.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/engine_thread.hpp"

namespace shoal::pg {

using SharedPreparedModel = std::shared_ptr<const hmm::PreparedModel>;

// Runs engine code that reads, checks or writes about that many bytes of a model. If that may take long, it
// runs on the engine thread, so that the backend can serve a cancel.
template <class Body>
auto handle_model(std::size_t bytes, const Body& body) {
    constexpr std::size_t quick_bytes = std::size_t{4} << 20;
    return result_of<const Job&>(body, [&](const auto& work) {
        quoting_utf8([&] { bytes <= quick_bytes ? work(Job()) : run_on_engine_thread("hmm_model", work); });
    });
}

// Reads an array of numbers, and refuses NULL elements.
hmm::Tensor read_tensor(Datum array, std::string_view name);

// Returns the text of a jsonb, in the current memory context.
std::string_view json_of(Datum jsonb);

hmm::Model checked_model(hmm::Fields fields);
Vector<char> model_bytes(const hmm::Model& model);
Datum model_datum(const hmm::Model& model);
hmm::Model read_model(std::string_view bytes);
SharedPreparedModel prepare_model(hmm::Model model);

// Returns bytes that identify a value: its TOAST pointer if it has one, and otherwise the value as it is
// stored. These bytes include their own length, so several can be joined into one key.
std::string_view identity_of(Datum value);

}  // namespace shoal::pg
