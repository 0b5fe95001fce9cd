// The names of a model's states and symbols, and finding a name's code. Names are UTF-8, and the name at
// position i has the code i + 1.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "core/function_ref.hpp"
#include "core/job.hpp"
#include "core/memory.hpp"

namespace shoal::hmm {

inline constexpr std::int32_t unknown_code = -1;

// A list of names. They lie end to end in one block, which counts against the memory limit.
class Names {
public:
    Names() = default;
    Names(std::initializer_list<std::string_view> names);

    // Returns the names "1" to `count`.
    static Names counting(std::size_t count, const Job& job = Job());

    std::size_t size() const { return ends_.size(); }
    bool empty() const { return ends_.empty(); }
    std::size_t text_bytes() const { return text_.size(); }
    std::string_view operator[](std::size_t i) const {
        return {text_.data() + (i == 0 ? 0 : ends_[i - 1]), text_.data() + ends_[i]};
    }
    bool operator==(const Names&) const = default;

    void push_back(std::string_view name);

private:
    Vector<char> text_;
    Vector<std::uint32_t> ends_;
};

// A hash table over the first names of a list, which must outlive it. It stores codes and no text.
class NameIndex {
public:
    // The index starts empty.
    explicit NameIndex(const Names& names) : names_(names) {}
    NameIndex(const NameIndex&) = delete;
    NameIndex& operator=(const NameIndex&) = delete;

    // Adds the next name of the list. Returns false if it repeats an earlier one, which keeps its code.
    // Growing the table can take long, so this calls check_stop, which may throw.
    bool add_next(FunctionRef<void()> check_stop);
    void clear();

    // Returns the code of exactly this name, or unknown_code.
    std::int32_t find(std::string_view name) const {
        return slots_.empty() ? unknown_code : slots_[slot_of(name)];
    }

private:
    std::size_t slot_of(std::string_view name) const;
    bool insert(std::size_t position);

    const Names& names_;
    std::size_t count_ = 0;
    Vector<std::int32_t> slots_;
};

// Drops the zeros that end the fraction of a decimal number, so that equal numbers have one text. Any other
// text is returned as it is.
std::string_view trim_scale(std::string_view text);

// Matches observations to a model's symbols, which must outlive it. Any number of threads may share one.
class SymbolIndex {
public:
    SymbolIndex(const Names& symbols, const Job& job);

    const Names& names() const { return symbols_; }
    // Returns true if the symbols are 1, 2, 3 and so on, so that each is its own code.
    bool is_counting() const { return is_counting_; }

    // Returns the code of the symbol with this text, or unknown_code. A decimal number that is no symbol as
    // it is written matches a symbol of equal value: 1.0 matches 1, and 1 matches 1.0.
    std::int32_t code_of(std::string_view text) const;
    std::int32_t code_of(std::int64_t integer) const;

private:
    std::int32_t exact_code_of(std::string_view text) const;

    const Names& symbols_;
    bool is_counting_ = true;
    NameIndex exact_{symbols_};  // It is empty if is_counting_ is set.

    // These hold the symbols that trim_scale changes. A value that several of them share matches none.
    Names trimmed_names_;
    NameIndex trimmed_{trimmed_names_};
    Vector<std::int32_t> code_of_trimmed_;
};

// Returns true if the text is well-formed UTF-8 without a zero byte.
bool is_utf8_text(std::string_view text);

// With `ascii`, the JSON text has an escape for every other character.
enum class Charset : std::uint8_t { utf8, ascii };

// Quotes and escapes such text.
std::string json_string(std::string_view text, Charset charset = Charset::utf8);

}  // namespace shoal::hmm
