#pragma once

#include <memory>
#include <span>
#include <string>

#include "pg/input/column.hpp"
#include "pg/input/table.hpp"

namespace shoal::pg {

// What a table function returns its ids as. Each one that returns bigint has a twin whose name ends in _text.
enum class IdType : std::uint8_t { bigint, text };

// The keys of a table's rows, in ascending order.
class Ids {
public:
    // The keys are of an integer type, uuid or text, and none is NULL.
    Ids(Column keys, Oid key_type, IdType id_type, std::string key_name, std::string table_name)
        : keys_(std::move(keys)),
          key_type_(key_type),
          id_type_(id_type),
          key_name_(std::move(key_name)),
          table_name_(std::move(table_name)) {}

    std::size_t size() const { return keys_.size(); }
    IdType type() const { return id_type_; }

    // The text of a key that is not stored as text is written here.
    using TextBuffer = std::array<char, 36>;

    // All these are safe on any thread. A row is described as in "id 7 of parcels".
    int64 number(std::size_t row) const;
    std::string_view text(std::size_t row, TextBuffer& buffer) const;
    std::string text(std::size_t row) const;
    std::string describe(std::size_t row) const {
        return concat(key_name_, " ", text(row), " of ", table_name_);
    }

private:
    Column keys_;
    Oid key_type_;
    IdType id_type_;
    std::string key_name_;
    std::string table_name_;
};

// A table's keys and detoasted values, in the order of the keys.
struct TableRows {
    std::shared_ptr<const Ids> ids;
    Column values;
};

// Reads the table as the caller, in the statement's snapshot. NULL and repeated keys are errors. The call
// counts the rows.
TableRows read_table(Call& call, const Table& table, const TableColumn& key, IdType id_type, Expr* value);

}  // namespace shoal::pg
