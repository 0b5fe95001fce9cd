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
    bool is_integer() const { return type_ == INT2OID || type_ == INT4OID || type_ == INT8OID; }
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

}  // namespace shoal::pg
