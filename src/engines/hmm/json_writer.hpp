// What the check of a model's names needs to know about its text form.
#pragma once

#include "engines/hmm/model.hpp"

namespace shoal::hmm {

// Returns true if the text is well-formed UTF-8 without a zero byte.
bool is_utf8_text(std::string_view text);

// Quotes and escapes such text.
std::string json_string(std::string_view text, Charset charset = Charset::utf8);

}  // namespace shoal::hmm
