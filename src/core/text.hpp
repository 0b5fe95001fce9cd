// Building messages, and reading the words that users type.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace shoal {

// Prints as PostgreSQL prints a float8: the fewest digits that read back exactly, or Infinity or NaN.
std::string to_text(double value);

inline std::string to_text(std::integral auto value) {
    return std::to_string(value);
}

inline std::string_view to_text(std::string_view text) {
    return text;
}

template <class... Parts>
std::string concat(const Parts&... parts) {
    std::string text;
    (text.append(to_text(parts)), ...);
    return text;
}

// Prints a size in the units of PostgreSQL's settings, rounded up: "640kB", "12MB".
std::string size_text(std::size_t bytes);

// Compares two words, ignoring the case of ASCII letters.
bool is_same_word(std::string_view a, std::string_view b);

// Returns the position of `word` among `choices`, ignoring case. If it is absent, the error lists them.
std::size_t choose(std::string_view what, std::string_view word, std::span<const std::string_view> choices);

}  // namespace shoal
