#include "pg/hmm/names.hpp"

#include <memory>

#include "hmm/json.hpp"
#include "pg/input/number_array.hpp"

extern "C" {
#include "mb/pg_wchar.h"
}

namespace shoal::pg {
namespace {

std::string_view converted(std::string_view text, char* (*convert)(const char*, int, int)) {
    if (GetDatabaseEncoding() == PG_UTF8) return text;
    const char* result = server([&] { return convert(text.data(), static_cast<int>(text.size()), PG_UTF8); });
    return result == text.data() ? text : result;
}

}  // namespace

std::string_view to_utf8(std::string_view text) {
    return converted(text, pg_server_to_any);
}

std::string_view from_utf8(std::string_view text) {
    return converted(text, pg_any_to_server);
}

Datum name_array(const hmm::Names& names, std::size_t count,
                 FunctionRef<std::optional<std::size_t>(std::size_t)> index) {
    Vector<Datum> texts(names.size(), 0);
    Vector<Datum> elements(count);
    const auto nulls = std::make_unique<bool[]>(count);
    std::size_t bytes = ARR_OVERHEAD_WITHNULLS(1, count);
    for (std::size_t i = 0; i < count; ++i) {
        check_for_interrupts();
        const std::optional<std::size_t> name = index(i);
        nulls[i] = !name;
        if (!name) continue;
        if (texts[*name] == 0) texts[*name] = text_datum(from_utf8(names[*name]));
        elements[i] = texts[*name];
        bytes += INTALIGN(VARSIZE(DatumGetPointer(elements[i])));
    }
    if (bytes > MaxAllocSize) {
        throw Error(sqlstate::program_limit_exceeded,
                    concat("a result of ", size_text(bytes), " is larger than an array can be"));
    }
    int length = static_cast<int>(count);
    int lower_bound = 1;
    return server([&] {
        return PointerGetDatum(construct_md_array(elements.data(), nulls.get(), 1, &length, &lower_bound,
                                                  TEXTOID, -1, false, TYPALIGN_INT));
    });
}

ValueText::ValueText(Oid type, std::string_view argument_name)
    : type_(server([&] { return getBaseType(type); })) {
    server([&] {
        bool ignored = false;
        get_type_category_preferred(type_, &category_, &ignored);
        getTypeOutputInfo(type_, &output_function_, &ignored);
        is_by_value_ = get_typbyval(type_);
    });
    if (is_number_type(type_) || is_string() || category_ == TYPCATEGORY_ENUM || type_ == BOOLOID ||
        type_ == CHAROID) {
        return;
    }
    throw Error(sqlstate::datatype_mismatch,
                concat(argument_name, " cannot hold values of type ", type_name(type)),
                "Cast them to text or to a number.");
}

std::string_view ValueText::operator()(Datum value) {
    return type_ == NUMERICOID ? hmm::trim_scale(as_written(value)) : as_written(value);
}

std::string_view ValueText::as_written(Datum value) {
    if (type_ == TEXTOID || type_ == VARCHAROID) return to_utf8(text_view(value));
    if (type_ == BOOLOID) return DatumGetBool(value) ? "true" : "false";
    // The server's own text for these depends on a setting.
    if (type_ == FLOAT4OID || type_ == FLOAT8OID) return text_ = to_text(number_of(value, type_) + 0.0);
    char* output = server([&] { return OidOutputFunctionCall(output_function_, value); });
    text_ = to_utf8(output);
    pfree(output);
    if (type_ == BPCHAROID) text_.erase(text_.find_last_not_of(' ') + 1);
    return text_;
}

}  // namespace shoal::pg
