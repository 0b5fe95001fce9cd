// A relation that a table function reads, and which of its columns are the key and the value.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pg/input/postgis.hpp"

namespace shoal::pg {

struct Column {
    std::string name;
    Oid type;  // seen through any domain
    int32 type_modifier;
    AttrNumber number;

    // The name, quoted for a query.
    std::string sql() const;
};

// An argument of type name that picks a column, or leaves that to a default when it is NULL.
struct ColumnArgument {
    ColumnArgument(std::string_view parameter, NullableDatum name);

    std::string_view parameter;
    std::optional<std::string> name;
};

class Table {
public:
    // Takes the lock that a SELECT would. Throws unless the relation has rows to select.
    explicit Table(Oid relation);

    // As regclass prints it, for messages.
    const std::string& name() const { return name_; }
    // Qualified and quoted, for a query.
    const std::string& sql() const { return sql_; }

    // By the last VACUUM or ANALYZE, for forecasts. 0 where the server has no such figure, as for a view.
    double estimated_rows() const { return estimated_rows_; }
    double estimated_bytes() const { return estimated_bytes_; }

    // The column that the argument names, exactly or else but for letter case.
    Column named_column(const ColumnArgument& argument) const;
    // By default the one-column primary key, else a column "id".
    Column key_column(const ColumnArgument& argument) const;
    // By default the only geometry or geography column. A named one must be of those types too.
    Column geometry_column(const ColumnArgument& argument, const Postgis& postgis) const;

private:
    std::optional<Column> find(std::string_view name, std::string_view parameter) const;

    Oid relation_;
    std::string name_;
    std::string sql_;
    std::vector<Column> columns_;
    double estimated_rows_;
    double estimated_bytes_;
};

}  // namespace shoal::pg
