// Converts between the server's values and the names in a model, which are UTF-8 in every database.
#pragma once

#include "engines/hmm/hmm.hpp"
#include "pg/server/array.hpp"

namespace shoal::pg {

// These return their argument, or a converted copy in the current memory context.
std::string_view to_utf8(std::string_view text);
std::string_view from_utf8(std::string_view text);

// Runs engine code whose errors may quote UTF-8 text, and converts their messages.
template <class Body>
auto quoting_utf8(const Body& body) {
    try {
        return body();
    } catch (Error& error) {
        error.message = std::string(from_utf8(error.message));
        throw;
    }
}

// Makes a text[] of the names that have these codes. A missing code gives NULL.
ArrayType* name_array(const hmm::Names& names, std::span<const std::int32_t> codes);

// Returns the type of the elements of an array argument.
Oid element_type_of(FunctionCallInfo fcinfo, int argument, std::string_view argument_name);

// Prints values of one type as the text by which they name symbols and states. That is their cast to text,
// under the default settings for dates and numbers and in UTC, so that a model serves every session.
class ValueText {
public:
    // Throws for a pseudo-type, such as that of the arrays in pg_stats.
    ValueText(Oid type, std::string_view argument_name);

    // These return UTF-8 text that lasts until the next call. The first drops a numeric's trailing zeros.
    std::string_view operator()(Datum value);
    std::string_view as_written(Datum value);

    Oid base_type() const { return type_; }
    bool is_string() const { return category_ == TYPCATEGORY_STRING; }
    // Returns true if equal Datums have equal text.
    bool is_by_value() const { return is_by_value_; }

private:
    char* print(Datum value) const;

    Oid type_;
    char category_ = 0;
    bool is_by_value_ = false;
    Oid output_function_ = InvalidOid;
    std::string text_;
};

// Turns the server's values into codes, which count from 1, by their text.
class Vocabulary {
public:
    // This vocabulary starts empty, and learns each new name.
    explicit Vocabulary(const char* argument_name);
    // This vocabulary knows only a model's symbols, which must outlive it.
    Vocabulary(const char* argument_name, const hmm::SymbolIndex& symbols);

    const hmm::Names& names() const { return symbols_ != nullptr ? symbols_->names() : learned_; }
    // Returns true if the names are 1, 2, 3 and so on, and will stay so.
    bool is_counting() const { return symbols_ != nullptr && symbols_->is_counting(); }

    // Sets the type of the values that follow.
    void set_type(Oid type);
    std::string_view text_of(Datum value) { return (*text_)(value); }

    // Returns hmm::unknown_code for a value that the model lacks.
    std::int32_t code_of(Datum value) {
        if (!text_->is_by_value()) return look_up(value);
        CachedCode& cached = cache_[value & (cache_.size() - 1)];
        if (cached.code == hmm::missing_code || cached.value != value) cached = {value, look_up(value)};
        return cached.code;
    }

    // Sorts the learned names, numbers by value and others by their bytes, and renumbers `codes` to match.
    void sort(std::span<std::int32_t> codes);

private:
    struct CachedCode {
        Datum value = 0;
        std::int32_t code = hmm::missing_code;
    };

    std::int32_t look_up(Datum value);
    std::int32_t learn(std::string_view name);

    const char* argument_name_;
    const hmm::SymbolIndex* symbols_ = nullptr;
    hmm::Names learned_;
    hmm::NameIndex learned_index_{learned_};
    Oid type_ = InvalidOid;
    std::optional<ValueText> text_;
    // This direct-mapped cache saves printing a value again, for types that are passed by value.
    Vector<CachedCode> cache_;
};

}  // namespace shoal::pg
