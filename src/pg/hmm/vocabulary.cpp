#include "pg/hmm/vocabulary.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "pg/input/number_array.hpp"

namespace shoal::pg {

Vocabulary::Vocabulary(const char* argument_name) : argument_name_(argument_name), learns_(true) {}

Vocabulary::Vocabulary(const char* argument_name, const hmm::Names& names)
    : argument_name_(argument_name), learns_(false), is_counting_(true) {
    names_.reserve(names.size());
    codes_.reserve(names.size());
    for (const std::string& name : names) {
        check_for_interrupts();
        is_counting_ &= name == to_text(add(name));
    }
}

void Vocabulary::set_type(Oid type) {
    if (type == type_) return;
    text_.emplace(type, argument_name_);
    type_ = type;
    recent_.assign(learns_ ? 1024 : std::bit_ceil(4 * names_.size()), {});
}

std::int32_t Vocabulary::look_up(Datum value) {
    if (!learns_ && text_->base_type() == NUMERICOID) {
        // Symbols that were given as text may have trailing zeros too.
        if (const auto exact = codes_.find(text_->as_written(value)); exact != codes_.end())
            return exact->second;
    }
    const std::string_view text = text_of(value);
    const auto known = codes_.find(text);
    if (known != codes_.end()) return known->second;
    if (!learns_) return unknown;
    hmm::check_size(hmm::Family::categorical, 1, names_.size() + 1);
    hmm::check_name_bytes(argument_name_, learned_bytes_ += text.size());
    return add(text);
}

std::int32_t Vocabulary::add(std::string_view name) {
    names_.emplace_back(name);
    return codes_.emplace(name, static_cast<std::int32_t>(names_.size())).first->second;
}

void Vocabulary::sort(std::span<std::int32_t> codes) {
    const bool are_numbers = text_ && is_number_type(text_->base_type());
    // A long double holds any bigint. NaN comes last, as in SQL.
    using Key = std::tuple<bool, long double, std::string_view>;
    Vector<Key> keys;
    for (const std::string& name : names_) {
        check_for_interrupts();
        const long double value = are_numbers ? std::strtold(name.c_str(), nullptr) : 0;
        keys.emplace_back(std::isnan(value), std::isnan(value) ? 0 : value, name);
    }
    std::ranges::sort(keys, [](const Key& a, const Key& b) {
        check_for_interrupts();
        return a < b;
    });

    hmm::Names sorted;
    Vector<std::int32_t> new_code(names_.size() + 1, hmm::missing_code);
    for (const Key& key : keys) {
        check_for_interrupts();
        std::int32_t& code = codes_.find(sorted.emplace_back(std::get<std::string_view>(key)))->second;
        code = new_code[code] = static_cast<std::int32_t>(sorted.size());
    }
    names_ = std::move(sorted);
    std::ranges::fill(recent_, Recent{});
    for (std::int32_t& code : codes) {
        check_for_interrupts();
        code = new_code[code];
    }
}

}  // namespace shoal::pg
