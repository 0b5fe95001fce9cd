// A relation that a table function reads, and which of its columns are the key and the value.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pg/postgis/postgis.hpp"

namespace shoal::pg {

struct TableColumn {
    std::string name;
    Oid type;  // For a domain, this is the base type.
    int32 type_modifier;
    Var* reference;

    // Returns the column as an expression for a query of its table.
    Expr* expression() const { return reinterpret_cast<Expr*>(reference); }
};

// Returns the expression as `::type` would cast it, or null if there is no such cast.
Expr* try_cast_to(Expr* expression, Oid type);
// Does the same, but throws if there is no such cast.
Expr* cast_to(Expr* expression, Oid type);

// Returns true for a table, a view or another relation from which rows can be selected.
bool has_rows(Oid relation);

// Takes the lock that a SELECT would, and returns false where Table's constructor would throw.
bool try_lock_table(Oid relation);

struct TableSize {
    double rows;  // This is the planner's estimate. It needs no ANALYZE, but is rough without one.
    double pages;
    double toast_pages;
};

// This calls the server without a guard.
TableSize size_of_table(Oid relation);

// An argument of type name that picks a column, or leaves that to a default when it is NULL.
struct ColumnArgument {
    ColumnArgument(std::string_view parameter, NullableDatum name);

    std::string_view parameter;
    std::optional<std::string> name;
};

class Table {
public:
    // Takes the lock that a SELECT would. Throws unless the relation has rows to select, and the user may
    // use its schema.
    explicit Table(Oid relation);

    Oid oid() const { return relation_; }
    // Returns the name as regclass prints it, for messages.
    const std::string& name() const { return name_; }

    // Finds the column that the argument names. Letter case is ignored if no name matches exactly.
    TableColumn named_column(const ColumnArgument& argument) const;
    // Does the same for a column that need not exist. A hint about an ambiguous name mentions `parameter`.
    std::optional<TableColumn> find(std::string_view name, std::string_view parameter) const;
    // The default is the one-column primary key, a column with one of the usual names, or the only unique
    // column. Failing those, it is a column with one of the `other_names`.
    TableColumn key_column(const ColumnArgument& argument,
                           std::initializer_list<std::string_view> other_names = {}) const;
    // The default is the only geometry or geography column. A named column must be of those types too.
    TableColumn geometry_column(const ColumnArgument& argument, const Postgis& postgis) const;

private:
    std::vector<TableColumn> primary_key() const;
    std::vector<TableColumn> unique_columns() const;
    std::string key_hint(std::string_view parameter) const;

    Oid relation_;
    std::string name_;
    std::vector<TableColumn> columns_;
};

}  // namespace shoal::pg
