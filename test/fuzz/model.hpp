#pragma once

#include <cstdlib>
#include <optional>

#include "core/error.hpp"
#include "engines/hmm/formats/formats.hpp"

namespace shoal::test {

// Any input is either an Error or a model that both forms restore bit for bit.
inline int check_model_reader(hmm::Model (*read)(std::string_view, const Job&), std::string_view input) {
    std::optional<hmm::Model> model;
    try {
        model = read(input, Job());
    } catch (const Error&) {
        return 0;
    }
    const Vector<char> stored = to_binary(*model);
    if (to_binary(hmm::from_binary({stored.data(), stored.size()})) != stored) std::abort();
    if (to_binary(hmm::from_json(to_json(*model))) != stored) std::abort();
    return 0;
}

}  // namespace shoal::test
