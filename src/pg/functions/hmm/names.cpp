#include "pg/functions/hmm/names.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "pg/server/array.hpp"
#include "pg/server/call_site.hpp"

extern "C" {
#include "mb/pg_wchar.h"
#include "pgtime.h"
#include "utils/bytea.h"
#include "utils/float.h"
}

namespace shoal::pg {
namespace {

std::string_view converted(std::string_view text, char* (*convert)(const char*, int, int)) {
    if (GetDatabaseEncoding() == PG_UTF8) return text;
    const char* result = server([&] { return convert(text.data(), static_cast<int>(text.size()), PG_UTF8); });
    return result == text.data() ? text : result;
}

void reject_pseudo_type(Oid type, std::string_view argument_name) {
    if (type == RECORDOID || server([&] { return get_typtype(type); }) != TYPTYPE_PSEUDO) return;
    throw Error(sqlstate::datatype_mismatch, concat(argument_name, " cannot be of type ", type_name(type)),
                "Cast it to a definite type, such as with ::text::float8[].");
}

}  // namespace

std::string_view to_utf8(std::string_view text) {
    return converted(text, pg_server_to_any);
}

std::string_view from_utf8(std::string_view text) {
    return converted(text, pg_any_to_server);
}

ArrayType* name_array(const hmm::Names& names, std::span<const std::int32_t> codes) {
    if (GetDatabaseEncoding() == PG_UTF8) {
        return text_array(codes.size(), [&](std::size_t i) {
            return codes[i] == hmm::missing_code ? std::nullopt : std::optional(names[codes[i] - 1]);
        });
    }
    // Each name is converted once, and only if it is used, because the encoding may lack others.
    Vector<std::optional<std::string_view>> by_code(names.size() + 1, std::nullopt);
    return text_array(codes.size(), [&](std::size_t i) {
        std::optional<std::string_view>& name = by_code[codes[i]];
        if (!name && codes[i] != hmm::missing_code) name = from_utf8(names[codes[i] - 1]);
        return name;
    });
}

Oid element_type_of(FunctionCallInfo fcinfo, int argument, std::string_view argument_name) {
    const Oid array_type = CallSite(fcinfo->flinfo).argument_type(argument);
    const Oid element_type = server([&] { return get_element_type(array_type); });
    if (element_type == InvalidOid) reject_pseudo_type(array_type, argument_name);
    assert(element_type != InvalidOid);
    return element_type;
}

ValueText::ValueText(Oid type, std::string_view argument_name)
    : type_(server([&] { return getBaseType(type); })) {
    reject_pseudo_type(type_, argument_name);
    server([&] {
        bool ignored = false;
        get_type_category_preferred(type_, &category_, &ignored);
        getTypeOutputInfo(type_, &output_function_, &ignored);
        is_by_value_ = get_typbyval(type_);
    });
}

char* ValueText::print(Datum value) const {
    static pg_tz* const utc = server([] { return pg_tzset("GMT"); });
    const Override date_style(DateStyle, USE_ISO_DATES);
    const Override interval_style(IntervalStyle, INTSTYLE_POSTGRES);
    const Override time_zone(session_timezone, utc);
    const Override float_digits(extra_float_digits, 1);
    const Override bytea_format(bytea_output, BYTEA_OUTPUT_HEX);
    return server([&] { return OidOutputFunctionCall(output_function_, value); });
}

std::string_view ValueText::operator()(Datum value) {
    return type_ == NUMERICOID ? hmm::trim_scale(as_written(value)) : as_written(value);
}

std::string_view ValueText::as_written(Datum value) {
    if (type_ == TEXTOID || type_ == VARCHAROID) return to_utf8(text_view(value));
    if (type_ == BOOLOID) return DatumGetBool(value) ? "true" : "false";
    // Adding 0 turns -0 into 0.
    if (type_ == FLOAT4OID || type_ == FLOAT8OID) return text_ = to_text(number_of(value, type_) + 0.0);
    char* output = print(value);
    text_ = to_utf8(output);
    pfree(output);
    if (type_ == BPCHAROID) text_.erase(text_.find_last_not_of(' ') + 1);
    return text_;
}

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
