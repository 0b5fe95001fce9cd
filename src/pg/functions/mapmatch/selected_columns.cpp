#include "pg/functions/mapmatch/selected_columns.hpp"

#include <charconv>

#include "pg/functions/mapmatch/road_tags.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

// A numeric column prints a whole number with zeros after the point.
std::optional<std::int64_t> whole_number(std::string_view text) {
    std::int64_t number = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string_view rest = text.substr(end - text.data());
    const bool is_whole =
        rest.empty() || (rest.front() == '.' && rest.find_first_not_of('0', 1) == rest.npos);
    return problem == std::errc() && is_whole ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> SelectedColumn::integer(const ColumnSet& rows, std::size_t row) const {
    const NullableDatum own = value(rows, row);
    if (own.isnull) return std::nullopt;
    return is_integer_type(type) ? integer_of(own.value, type) : whole_number(text(rows, row));
}

std::string_view SelectedColumn::text(const ColumnSet& rows, std::size_t row) const {
    const NullableDatum own = value(rows, row);
    return own.isnull ? "" : trimmed(text_view(own.value));
}

void SelectedColumn::reject_as_integer(const ColumnSet& rows, std::size_t row, std::string_view place,
                                       const char* hint) const {
    const NullableDatum own = value(rows, row);
    throw Error(own.isnull ? sqlstate::null_value_not_allowed : sqlstate::datatype_mismatch,
                concat(name, " is ", own.isnull ? "NULL" : concat("\"", value_text(own, type), "\""),
                       ", which is not an integer, ", place),
                hint);
}

SelectedColumn SelectList::add(const TableColumn& column, Oid type) {
    Expr* value = column.type == type ? column.expression() : cast_to(column.expression(), type);
    expressions_ = server([&] { return lappend(expressions_, value); });
    return {column.name, type, static_cast<std::size_t>(list_length(expressions_) - 1)};
}

SelectedColumn SelectList::add_as_text(const TableColumn& column) {
    return add(column, column.type == VARCHAROID ? VARCHAROID : TEXTOID);
}

SelectedColumn SelectList::add_as_integer_or_text(const TableColumn& column) {
    return is_integer_type(column.type) ? add(column, column.type) : add_as_text(column);
}

}  // namespace shoal::pg
