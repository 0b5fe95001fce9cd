// Reads columns of a table whose types the importer chose.
#pragma once

#include "pg/input/column.hpp"
#include "pg/input/table.hpp"

namespace shoal::pg {

// A column of a query. Its functions are safe on any thread.
struct SelectedColumn {
    NullableDatum value(const ColumnSet& rows, std::size_t row) const { return rows[position][row]; }
    // Returns nothing for NULL, or for a text that is no whole number.
    std::optional<std::int64_t> integer(const ColumnSet& rows, std::size_t row) const;
    // Returns an empty text for NULL, and leaves out spaces at the ends.
    std::string_view text(const ColumnSet& rows, std::size_t row) const;
    bool is_text() const { return type == TEXTOID || type == VARCHAROID; }
    // Throws an error that says that the value is no integer.
    [[noreturn]] void reject_as_integer(const ColumnSet& rows, std::size_t row, std::string_view place,
                                        const char* hint) const;

    std::string name;
    Oid type = InvalidOid;
    std::size_t position = 0;
};

// The select list of a query. It lives in the memory context that is current when columns are added.
class SelectList {
public:
    SelectedColumn add(const TableColumn& column, Oid type);
    SelectedColumn add_as_text(const TableColumn& column);
    SelectedColumn add_as_integer_or_text(const TableColumn& column);

    List* expressions() const { return expressions_; }

private:
    List* expressions_ = NIL;
};

}  // namespace shoal::pg
