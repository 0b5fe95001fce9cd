// Between the server's values and the names in a model, which are UTF-8 whatever the database's encoding.
#pragma once

#include "hmm/model.hpp"
#include "pg/server/array.hpp"

namespace shoal::pg {

// Each result is its argument or lies in the current memory context.
std::string_view to_utf8(std::string_view text);
std::string_view from_utf8(std::string_view text);

// Runs engine code whose errors may quote UTF-8 text.
template <class Body>
auto quoting_utf8(const Body& body) {
    try {
        return body();
    } catch (Error& error) {
        error.message = std::string(from_utf8(error.message));
        throw;
    }
}

// A text[] of `count` elements: names[index(i)], or NULL where there is no index.
Datum name_array(const hmm::Names& names, std::size_t count,
                 FunctionRef<std::optional<std::size_t>(std::size_t)> index);

// The text by which values of one type are matched to symbols and name states: that of their cast to text.
class ValueText {
public:
    // Throws for a type that is no number, string, enum or boolean.
    ValueText(Oid type, std::string_view argument_name);

    // In UTF-8, until the next call. A numeric loses its trailing zeros.
    std::string_view operator()(Datum value);
    std::string_view as_written(Datum value);

    Oid base_type() const { return type_; }
    bool is_integer() const { return type_ == INT2OID || type_ == INT4OID || type_ == INT8OID; }
    bool is_string() const { return category_ == TYPCATEGORY_STRING; }
    // Whether equal text follows from an equal Datum.
    bool is_by_value() const { return is_by_value_; }

private:
    Oid type_;
    char category_ = 0;
    bool is_by_value_ = false;
    Oid output_function_ = InvalidOid;
    std::string text_;
};

}  // namespace shoal::pg
