// The ways into and out of a Model. Each way in ends in make_model, so every model has been checked.
#pragma once

#include "engines/hmm/model/model.hpp"

namespace shoal::hmm {

// Checks all the fields, and throws Error for a bad one. Equal models get equal bits, however they were
// written.
Model make_model(Fields fields, const Job& job = Job());

// Undoes make_model.
Fields fields_of(Model model);

// A model has a binary and a text form, which docs/internals/hmm.md describes. Both restore every bit. The
// readers check all that they read, and throw Error.

// The binary form is what tables store. Equal models have equal bytes, on every platform.
Vector<char> to_binary(const Model& model, const Job& job = Job());
Model from_binary(std::string_view bytes, const Job& job = Job());

// The text does not count against the memory limit, so that a model that could be stored can be dumped.
std::string to_json(Model model, const Job& job = Job(), Charset charset = Charset::utf8);
Model from_json(std::string_view text, const Job& job = Job());

// Reads the value of the key "columns" alone.
std::optional<Vector<ColumnFields>> columns_from_json(std::string_view text, const Job& job);

}  // namespace shoal::hmm
