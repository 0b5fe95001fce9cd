#include "pg/functions/hmm/vocabulary.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdlib>
#include <tuple>

#include "pg/input/number_array.hpp"

namespace shoal::pg {

Vocabulary::Vocabulary(const char* argument_name) : argument_name_(argument_name) {}

Vocabulary::Vocabulary(const char* argument_name, const hmm::SymbolIndex& symbols)
    : argument_name_(argument_name), symbols_(&symbols) {}

void Vocabulary::set_type(Oid type) {
    if (type == type_) return;
    text_.emplace(type, argument_name_);
    type_ = type;
    const std::size_t slots = symbols_ != nullptr ? std::bit_ceil(4 * names().size()) : 1024;
    cache_.assign(text_->is_by_value() ? slots : 0, {});
}

std::int32_t Vocabulary::look_up(Datum value) {
    if (symbols_ != nullptr) return symbols_->code_of(text_->as_written(value));
    const std::string_view text = text_of(value);
    const std::int32_t code = learned_index_.find(text);
    return code != hmm::unknown_code ? code : learn(text);
}

std::int32_t Vocabulary::learn(std::string_view name) {
    hmm::check_size(hmm::Family::categorical, {.width = learned_.size() + 1});
    hmm::check_name_bytes(argument_name_, learned_.text_bytes() + name.size());
    learned_.push_back(name);
    learned_index_.add_next([] { check_for_interrupts(); });
    return static_cast<std::int32_t>(learned_.size());
}

void Vocabulary::sort(std::span<std::int32_t> codes) {
    assert(symbols_ == nullptr);
    const hmm::Names unsorted = std::exchange(learned_, {});
    const bool are_numbers = text_ && is_number_type(text_->base_type());
    // A long double holds any bigint exactly. NaN comes last, as in SQL.
    using Key = std::tuple<bool, long double, std::string_view, std::size_t>;
    Vector<Key> keys;
    keys.reserve(unsorted.size());
    for (std::size_t i = 0; i < unsorted.size(); ++i) {
        check_for_interrupts();
        const long double value = are_numbers ? std::strtold(std::string(unsorted[i]).c_str(), nullptr) : 0;
        keys.emplace_back(std::isnan(value), std::isnan(value) ? 0 : value, unsorted[i], i + 1);
    }
    std::ranges::sort(keys, [](const Key& a, const Key& b) {
        check_for_interrupts();
        return a < b;
    });

    learned_index_.clear();
    std::ranges::fill(cache_, CachedCode{});
    Vector<std::int32_t> new_code(unsorted.size() + 1, hmm::missing_code);
    for (const auto& [is_nan, value, name, old_code] : keys) new_code[old_code] = learn(name);
    for (std::int32_t& code : codes) {
        check_for_interrupts();
        code = new_code[code];
    }
}

}  // namespace shoal::pg
