#pragma once

#include "pg/functions/hmm/names.hpp"

namespace shoal::pg {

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
