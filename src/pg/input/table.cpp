#include "pg/input/table.hpp"

#include <algorithm>
#include <iterator>

#include "pg/server/datum.hpp"

extern "C" {
#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "utils/rel.h"
}

namespace shoal::pg {
namespace {

template <class Keep>
std::vector<Column> those(const std::vector<Column>& columns, Keep keep) {
    std::vector<Column> kept;
    std::ranges::copy_if(columns, std::back_inserter(kept), keep);
    return kept;
}

std::string names_of(const std::vector<Column>& columns) {
    std::string names;
    for (const Column& column : columns) names += concat(names.empty() ? "" : ", ", column.name);
    return names;
}

std::string choose_among(const std::vector<Column>& columns, std::string_view parameter) {
    return columns.empty() ? "" : concat("Set ", parameter, " to one of: ", names_of(columns), ".");
}

bool has_rows(char kind) {
    return kind == RELKIND_RELATION || kind == RELKIND_VIEW || kind == RELKIND_MATVIEW ||
           kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_FOREIGN_TABLE;
}

}  // namespace

std::string Column::sql() const {
    return server([&] { return quote_identifier(name.c_str()); });
}

ColumnArgument::ColumnArgument(std::string_view parameter, NullableDatum name) : parameter(parameter) {
    if (!name.isnull) this->name = NameStr(*DatumGetName(name.value));
}

Table::Table(Oid relation) : relation_(relation) {
    Relation opened = server([&] { return try_relation_open(relation, AccessShareLock); });
    if (opened == nullptr) {
        throw Error(sqlstate::undefined_table, concat("relation with OID ", relation, " does not exist"));
    }
    name_ =
        server([&] { return DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relation))); });
    if (!has_rows(opened->rd_rel->relkind)) {
        throw Error(sqlstate::wrong_object_type, concat(name_, " is not a table or a view"));
    }
    sql_ = server([&] {
        return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(opened)),
                                          RelationGetRelationName(opened));
    });
    estimated_rows_ = std::max(opened->rd_rel->reltuples, 0.0F);
    estimated_bytes_ = std::max(opened->rd_rel->relpages, 0) * double{BLCKSZ};
    for (int i = 0; i < opened->rd_att->natts; ++i) {
        const FormData_pg_attribute* attribute = TupleDescAttr(opened->rd_att, i);
        if (attribute->attisdropped) continue;
        int32 modifier = attribute->atttypmod;
        const Oid type = server([&] { return getBaseTypeAndTypmod(attribute->atttypid, &modifier); });
        columns_.push_back({NameStr(attribute->attname), type, modifier, attribute->attnum});
    }
    server([&] { relation_close(opened, NoLock); });
}

std::optional<Column> Table::find(std::string_view name, std::string_view parameter) const {
    if (const auto exact = std::ranges::find(columns_, name, &Column::name); exact != columns_.end())
        return *exact;
    const auto alike = those(columns_, [&](const Column& column) { return is_same_word(column.name, name); });
    if (alike.size() > 1) {
        throw Error(sqlstate::ambiguous_column, concat("column \"", name, "\" of ", name_, " is ambiguous"),
                    choose_among(alike, parameter));
    }
    return alike.empty() ? std::nullopt : std::optional(alike.front());
}

Column Table::named_column(const ColumnArgument& argument) const {
    const std::string name = argument.name.value_or("");
    if (const auto column = find(name, argument.parameter)) return *column;
    throw Error(sqlstate::undefined_column, concat(name_, " has no column \"", name, "\""),
                choose_among(columns_, argument.parameter));
}

Column Table::key_column(const ColumnArgument& argument) const {
    if (argument.name) return named_column(argument);
    int member = 0;
    const bool has_one_column_key = server([&] {
        Oid constraint = InvalidOid;
        return bms_get_singleton_member(get_primary_key_attnos(relation_, true, &constraint), &member);
    });
    if (has_one_column_key) {
        return *std::ranges::find(columns_, member + FirstLowInvalidHeapAttributeNumber, &Column::number);
    }
    if (const auto column = find("id", argument.parameter)) return *column;
    throw Error(sqlstate::undefined_column,
                concat(name_, " has neither a one-column primary key nor a column \"id\""),
                choose_among(columns_, argument.parameter));
}

Column Table::geometry_column(const ColumnArgument& argument, const Postgis& postgis) const {
    const auto is_spatial = [&](const Column& column) {
        return column.type == postgis.geometry_type || column.type == postgis.geography_type;
    };
    const auto candidates = those(columns_, is_spatial);
    const std::string hint = choose_among(candidates, argument.parameter);
    if (argument.name) {
        Column column = named_column(argument);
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
