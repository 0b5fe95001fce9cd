#include "engines/hmm/model/names.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <charconv>

namespace shoal::hmm {
namespace {

bool is_digits(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

// Returns the positive integer that prints as `text`, or 0 if there is none.
std::int32_t positive_integer(std::string_view text) {
    std::int32_t value = 0;
    if (is_digits(text) && text[0] != '0') std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

// Returns the next code point, or 0 if the text is not UTF-8 there.
unsigned take_code_point(rapidjson::MemoryStream& text) {
    unsigned code = 0;
    return rapidjson::UTF8<>::Decode(text, &code) ? code : 0;
}

void append_escape(std::string& out, unsigned code_unit) {
    constexpr std::string_view hex = "0123456789abcdef";
    out += "\\u";
    for (int shift = 12; shift >= 0; shift -= 4) out += hex[code_unit >> shift & 0xFU];
}

}  // namespace

Names::Names(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) push_back(name);
}

Names Names::counting(std::size_t count, const Job& job) {
    Names names;
    while (names.size() < count) {
        job.check_stop();
        names.push_back(to_text(names.size() + 1));
    }
    return names;
}

void Names::push_back(std::string_view name) {
    const std::size_t end = text_.size() + name.size();
    assert(end <= std::numeric_limits<std::uint32_t>::max());
    // Growing by powers of two makes the memory depend on the names alone.
    if (end > text_.capacity()) text_.reserve(std::bit_ceil(end));
    text_.resize(end);
    std::ranges::copy_backward(name, text_.end());
    ends_.push_back(static_cast<std::uint32_t>(end));
}

// The table uses linear probing, and is at most half full.
std::size_t NameIndex::slot_of(std::string_view name) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = std::hash<std::string_view>()(name) & mask;
    while (slots_[slot] != unknown_code && names_[slots_[slot] - 1] != name) slot = (slot + 1) & mask;
    return slot;
}

bool NameIndex::insert(std::size_t position) {
    std::int32_t& code = slots_[slot_of(names_[position])];
    if (code != unknown_code) return false;
    code = static_cast<std::int32_t>(position + 1);
    return true;
}

bool NameIndex::add_next(FunctionRef<void()> check_stop) {
    assert(count_ < names_.size());
    check_stop();
    if (slots_.size() < 2 * names_.size()) {
        slots_.assign(std::bit_ceil(2 * names_.size()), unknown_code);
        for (std::size_t position = 0; position < count_; ++position) {
            check_stop();
            insert(position);
        }
    }
    return insert(count_++);
}

void NameIndex::clear() {
    count_ = 0;
    slots_.clear();
}

std::string_view trim_scale(std::string_view text) {
    if (!text.ends_with('0')) return text;
    const std::size_t point = text.find('.');
    const std::size_t sign = text.starts_with('-') ? 1 : 0;
    if (point == std::string_view::npos || !is_digits(text.substr(sign, point - sign)) ||
        !is_digits(text.substr(point + 1))) {
        return text;
    }
    const std::size_t last = text.find_last_not_of('0');
    return text.substr(0, last == point ? point : last + 1);
}

SymbolIndex::SymbolIndex(const Names& symbols, const Job& job) : symbols_(symbols) {
    for (std::size_t i = 0; i < symbols.size() && is_counting_; ++i) {
        job.check_stop();
        is_counting_ = static_cast<std::size_t>(positive_integer(symbols[i])) == i + 1;
    }
    if (is_counting_) return;
    const auto check_stop = [&] { job.check_stop(); };
    for (std::size_t i = 0; i < symbols.size(); ++i) {
        exact_.add_next(check_stop);
        const std::string_view trimmed = trim_scale(symbols[i]);
        if (trimmed.size() == symbols[i].size()) continue;
        trimmed_names_.push_back(trimmed);
        code_of_trimmed_.push_back(static_cast<std::int32_t>(i + 1));
        if (!trimmed_.add_next(check_stop)) code_of_trimmed_[trimmed_.find(trimmed) - 1] = unknown_code;
    }
}

std::int32_t SymbolIndex::exact_code_of(std::string_view text) const {
    return is_counting_ ? code_of(std::int64_t{positive_integer(text)}) : exact_.find(text);
}

std::int32_t SymbolIndex::code_of(std::string_view text) const {
    if (const std::int32_t code = exact_code_of(text); code != unknown_code) return code;
    const std::string_view trimmed = trim_scale(text);
    if (trimmed.size() < text.size()) {
        if (const std::int32_t code = exact_code_of(trimmed); code != unknown_code) return code;
    }
    const std::int32_t place = trimmed_.find(trimmed);
    return place == unknown_code ? unknown_code : code_of_trimmed_[place - 1];
}

std::int32_t SymbolIndex::code_of(std::int64_t integer) const {
    if (!is_counting_) return code_of(to_text(integer));
    return integer >= 1 && std::cmp_less_equal(integer, symbols_.size()) ? static_cast<std::int32_t>(integer)
                                                                         : unknown_code;
}

bool is_utf8_text(std::string_view text) {
    for (rapidjson::MemoryStream in(text.data(), text.size()); in.Tell() < text.size();) {
        if (take_code_point(in) == 0) return false;
    }
    return true;
}

std::string json_string(std::string_view text, Charset charset) {
    std::string quoted = "\"";
    for (rapidjson::MemoryStream in(text.data(), text.size()); in.Tell() < text.size();) {
        const auto byte = static_cast<unsigned char>(in.Peek());
        if (byte >= ' ' && (byte < 0x80 || charset == Charset::utf8)) {
            if (byte == '"' || byte == '\\') quoted += '\\';
            quoted += in.Take();
        } else if (const unsigned code = take_code_point(in); code <= 0xFFFF) {
            append_escape(quoted, code);
        } else {
            // JSON escapes are UTF-16, so this character takes a surrogate pair.
            append_escape(quoted, 0xD800 + ((code - 0x10000) >> 10U));
            append_escape(quoted, 0xDC00 + (code & 0x3FFU));
        }
    }
    return quoted += '"';
}

}  // namespace shoal::hmm
