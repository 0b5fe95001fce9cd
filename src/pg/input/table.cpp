#include "pg/input/table.hpp"

#include <algorithm>
#include <iterator>

#include "pg/server/datum.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_namespace.h"
#include "parser/parse_coerce.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
}

namespace shoal::pg {
namespace {

AttrNumber number_of(const TableColumn& column) {
    return column.reference->varattno;
}

template <class Keep>
std::vector<TableColumn> those(const std::vector<TableColumn>& columns, Keep keep) {
    std::vector<TableColumn> kept;
    std::ranges::copy_if(columns, std::back_inserter(kept), keep);
    return kept;
}

std::string names_of(const std::vector<TableColumn>& columns) {
    std::string names;
    for (const TableColumn& column : columns) names += concat(names.empty() ? "" : ", ", column.name);
    return names;
}

std::string choose_among(const std::vector<TableColumn>& columns, std::string_view parameter) {
    return columns.empty() ? "" : concat("Set ", parameter, " to one of: ", names_of(columns), ".");
}

// The server checks a schema only when it looks a name up, but a regclass can be made from a number.
bool is_in_closed_schema(Oid relation) {
    return server([&] {
        const Oid schema = get_rel_namespace(relation);
        if (schema == InvalidOid) return false;
#if PG_VERSION_NUM >= 160000
        return object_aclcheck(NamespaceRelationId, schema, GetUserId(), ACL_USAGE) != ACLCHECK_OK;
#else
        return pg_namespace_aclcheck(schema, GetUserId(), ACL_USAGE) != ACLCHECK_OK;
#endif
    });
}

bool could_be_key(const TableColumn& column) {
    const char category = server([&] { return TypeCategory(column.type); });
    return column.type == UUIDOID || category == TYPCATEGORY_STRING ||
           (category == TYPCATEGORY_NUMERIC && column.type != FLOAT4OID && column.type != FLOAT8OID);
}

}  // namespace

bool has_rows(Oid relation) {
    const char kind = server([&] { return get_rel_relkind(relation); });
    return kind == RELKIND_RELATION || kind == RELKIND_VIEW || kind == RELKIND_MATVIEW ||
           kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_FOREIGN_TABLE;
}

bool try_lock_table(Oid relation) {
    if (relation == InvalidOid || is_in_closed_schema(relation)) return false;
    server([&] { LockRelationOid(relation, AccessShareLock); });
    return has_rows(relation);
}

Expr* try_cast_to(Expr* expression, Oid type) {
    return server([&] {
        Node* value = node_cast(expression);
        return node_cast<Expr>(coerce_to_target_type(nullptr, value, exprType(value), type, -1,
                                                     COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1));
    });
}

Expr* cast_to(Expr* expression, Oid type) {
    if (Expr* cast = try_cast_to(expression, type)) return cast;
    const Oid given = server([&] { return exprType(node_cast(expression)); });
    throw Error(sqlstate::datatype_mismatch,
                concat("cannot cast type ", type_name(given), " to ", type_name(type)));
}

TableSize size_of_table(Oid relation) {
    TableSize size{};
    BlockNumber pages = 0;
    double all_visible = 0;
    Relation table = table_open(relation, AccessShareLock);
    table_relation_estimate_size(table, nullptr, &pages, &size.rows, &all_visible);
    size.pages = pages;
    if (OidIsValid(table->rd_rel->reltoastrelid)) {
        Relation toast = table_open(table->rd_rel->reltoastrelid, AccessShareLock);
        size.toast_pages = RelationGetNumberOfBlocks(toast);
        table_close(toast, AccessShareLock);
    }
    table_close(table, AccessShareLock);
    return size;
}

ColumnArgument::ColumnArgument(std::string_view parameter, NullableDatum name) : parameter(parameter) {
    if (!name.isnull) this->name = NameStr(*DatumGetName(name.value));
}

Table::Table(Oid relation) : relation_(relation) {
    if (is_in_closed_schema(relation)) {
        server([&] {
            aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SCHEMA, get_namespace_name(get_rel_namespace(relation)));
        });
    }
    Relation opened = server([&] { return try_relation_open(relation, AccessShareLock); });
    if (opened == nullptr) {
        throw Error(sqlstate::undefined_table, concat("relation with OID ", relation, " does not exist"));
    }
    name_ =
        server([&] { return DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relation))); });
    if (!has_rows(relation)) {
        throw Error(sqlstate::wrong_object_type, concat(name_, " is not a table or a view"));
    }
    for (int i = 0; i < opened->rd_att->natts; ++i) {
        const FormData_pg_attribute* attribute = TupleDescAttr(opened->rd_att, i);
        if (attribute->attisdropped) continue;
        int32 modifier = attribute->atttypmod;
        const Oid type = server([&] { return getBaseTypeAndTypmod(attribute->atttypid, &modifier); });
        Var* reference = server([&] {
            return makeVar(1, attribute->attnum, attribute->atttypid, attribute->atttypmod,
                           attribute->attcollation, 0);
        });
        columns_.push_back({NameStr(attribute->attname), type, modifier, reference});
    }
    server([&] { relation_close(opened, NoLock); });
}

std::optional<TableColumn> Table::find(std::string_view name, std::string_view parameter) const {
    if (const auto exact = std::ranges::find(columns_, name, &TableColumn::name); exact != columns_.end())
        return *exact;
    const auto alike =
        those(columns_, [&](const TableColumn& column) { return is_same_word(column.name, name); });
    if (alike.size() > 1) {
        throw Error(sqlstate::ambiguous_column, concat("column \"", name, "\" of ", name_, " is ambiguous"),
                    choose_among(alike, parameter));
    }
    return alike.empty() ? std::nullopt : std::optional(alike.front());
}

TableColumn Table::named_column(const ColumnArgument& argument) const {
    const std::string name = argument.name.value_or("");
    if (const auto column = find(name, argument.parameter)) return *column;
    throw Error(sqlstate::undefined_column, concat(name_, " has no column \"", name, "\""),
                choose_among(columns_, argument.parameter));
}

std::vector<TableColumn> Table::primary_key() const {
    const Bitmapset* numbers = server([&] {
        Oid constraint = InvalidOid;
        return get_primary_key_attnos(relation_, true, &constraint);
    });
    return those(columns_, [&](const TableColumn& column) {
        return bms_is_member(number_of(column) - FirstLowInvalidHeapAttributeNumber, numbers);
    });
}

std::vector<TableColumn> Table::unique_columns() const {
    const Bitmapset* numbers = server([&] {
        Bitmapset* unique = nullptr;
        Relation table = relation_open(relation_, NoLock);
        for (const ListCell& cell : cells_of(RelationGetIndexList(table))) {
            Relation index = relation_open(cell.oid_value, AccessShareLock);
            const FormData_pg_index* entry = index->rd_index;
            if (entry->indisunique && entry->indisvalid && entry->indnkeyatts == 1 &&
                RelationGetIndexPredicate(index) == NIL)
                unique = bms_add_member(unique, entry->indkey.values[0]);
            relation_close(index, AccessShareLock);
        }
        relation_close(table, NoLock);
        return unique;
    });
    return those(columns_,
                 [&](const TableColumn& column) { return bms_is_member(number_of(column), numbers); });
}

// Beside a primary key of several columns, only those that are known to be unique are offered.
std::string Table::key_hint(std::string_view parameter) const {
    const auto candidates = primary_key().size() > 1 ? unique_columns() : those(columns_, could_be_key);
    return candidates.empty() ? "Every row needs an id of its own. Give the table a column \"id bigint "
                                "GENERATED ALWAYS AS IDENTITY\"."
                              : choose_among(candidates, parameter);
}

TableColumn Table::key_column(const ColumnArgument& argument,
                              std::initializer_list<std::string_view> other_names) const {
    if (argument.name) {
        if (const auto column = find(*argument.name, argument.parameter)) return *column;
        throw Error(sqlstate::undefined_column, concat(name_, " has no column \"", *argument.name, "\""),
                    key_hint(argument.parameter));
    }
    const auto primary = primary_key();
    if (primary.size() == 1) return primary.front();
    // All but the first of these names are what shp2pgsql and ogr2ogr give their keys.
    for (const char* name : {"id", "gid", "ogc_fid", "fid"}) {
        if (const auto column = find(name, argument.parameter)) return *column;
    }
    if (const auto unique = unique_columns(); unique.size() == 1) return unique.front();
    for (const std::string_view name : other_names) {
        if (const auto column = find(name, argument.parameter)) return *column;
    }
    throw Error(sqlstate::undefined_column,
                primary.empty() ? concat(name_, " has neither a one-column primary key nor a column \"id\"")
                                : concat("the primary key of ", name_, " has several columns (",
                                         names_of(primary), "), but an id must be one column"),
                key_hint(argument.parameter));
}

TableColumn Table::geometry_column(const ColumnArgument& argument, const Postgis& postgis) const {
    const auto is_spatial = [&](const TableColumn& column) {
        return column.type == postgis.geometry_type || column.type == postgis.geography_type;
    };
    const auto candidates = those(columns_, is_spatial);
    const std::string hint = choose_among(candidates, argument.parameter);
    if (argument.name) {
        TableColumn column = named_column(argument);
        if (is_spatial(column)) return column;
        throw Error(sqlstate::datatype_mismatch,
                    concat("column \"", column.name, "\" of ", name_, " is of type ", type_name(column.type),
                           ", not geometry or geography"),
                    hint);
    }
    if (candidates.size() == 1) return candidates.front();
    if (candidates.empty()) {
        throw Error(sqlstate::undefined_column, concat(name_, " has no geometry or geography column"),
                    concat("Its columns are: ", names_of(columns_), "."));
    }
    throw Error(sqlstate::ambiguous_column, concat(name_, " has more than one geometry or geography column"),
                hint);
}

}  // namespace shoal::pg
