#include "pg/input/table_rows.hpp"

#include <charconv>

#include "core/algorithms.hpp"
#include "pg/input/sorting/row_order.hpp"
#include "pg/input/table_query.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "parser/parse_oper.h"
#include "utils/uuid.h"
}

namespace shoal::pg {
namespace {

char* write_uuid(char* place, const pg_uuid_t& uuid) {
    constexpr std::string_view digits = "0123456789abcdef";
    for (int i = 0; i < UUID_LEN; ++i) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *place++ = '-';
        *place++ = digits[uuid.data[i] >> 4];
        *place++ = digits[uuid.data[i] & 15];
    }
    return place;
}

// The query selects these columns. The last is there only if the key cannot serve as the id itself.
enum Selected : std::uint8_t { key_column, value_column, id_column };

bool is_integer(Oid type) {
    return is_integer_type(type) || type == OIDOID;
}

// Importers of shapefiles make keys of type numeric(p, 0).
bool is_whole_numeric(const TableColumn& key) {
    const int32 precision_and_scale = key.type_modifier - VARHDRSZ;
    return key.type == NUMERICOID && precision_and_scale >= 0 && (precision_and_scale & 0xFFFF) == 0 &&
           (precision_and_scale >> 16) <= 18;
}

// Returns the type in which Ids holds a key.
Oid id_storage_type(const TableColumn& key) {
    if (is_integer(key.type) || key.type == UUIDOID) return key.type;
    return is_whole_numeric(key) ? INT8OID : TEXTOID;
}

SortKey ascending(Expr* key) {
    return server([&] {
        SortKey order{key_column, exprType(node_cast(key)), InvalidOid, exprCollation(node_cast(key)), false};
        get_sort_group_operators(order.type, true, false, false, &order.sort_operator, nullptr, nullptr,
                                 nullptr);
        return order;
    });
}

// Numbering the rows of a view with row_number() is not suggested, because another query of that view can
// number them differently.
constexpr const char* key_hint =
    "Every row needs an id of its own. Name another column, or store the rows in a table that has a column "
    "\"id bigint GENERATED ALWAYS AS IDENTITY\".";

}  // namespace

int64 Ids::number(std::size_t row) const {
    const Datum key = keys_[row].value;
    return key_type_ == OIDOID ? DatumGetObjectId(key) : integer_of(key, key_type_);
}

std::string_view Ids::text(std::size_t row, TextBuffer& buffer) const {
    if (key_type_ == TEXTOID) return text_view(keys_[row].value);
    if (key_type_ == UUIDOID)
        return {buffer.data(), write_uuid(buffer.data(), *DatumGetUUIDP(keys_[row].value))};
    return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number(row)).ptr};
}

std::string Ids::text(std::size_t row) const {
    TextBuffer buffer;
    return std::string(text(row, buffer));
}

TableRows read_table(Call& call, const Table& table, const TableColumn& key, IdType id_type, Expr* value) {
    const std::string key_name = concat("key column \"", key.name, "\" of ", table.name());
    const Oid storage_type = id_storage_type(key);
    if (id_type == IdType::bigint && !is_integer(storage_type)) {
        throw Error(sqlstate::datatype_mismatch,
                    concat(key_name, " is of type ", type_name(key.type), ", not an integer"),
                    concat("Use ", call.name(), "_text, which takes keys of any type."));
    }
    const bool has_id_column = storage_type == TEXTOID && key.type != TEXTOID && key.type != VARCHAROID;
    Expr* sort_value = storage_type == INT8OID ? cast_to(key.expression(), INT8OID) : key.expression();
    Expr* id = has_id_column ? cast_to(key.expression(), TEXTOID) : nullptr;
    const SortKey order = ascending(sort_value);
    List* selected = server([&] {
        List* both = lappend(lappend(NIL, sort_value), value);
        return has_id_column ? lappend(both, id) : both;
    });

    ColumnSet rows = select_from(call, table.oid(), selected);
    call.count_rows(rows.rows());
    Column& keys = rows[has_id_column ? id_column : key_column];
    if (rows[key_column].values().may_have_nulls()) {
        throw Error(
            sqlstate::null_value_not_allowed, concat(key_name, " has a NULL"),
            "Every row needs an id of its own. Name another column, or leave those rows out with a view.");
    }
    if (keys.values().may_have_nulls()) {
        throw Error(sqlstate::null_value_not_allowed,
                    concat(key_name, " has a value whose cast to text is NULL"), key_hint);
    }

    const SortedRows sorted = order_rows(call, rows, {&order, 1}, 1);
    if (!sorted.rows.empty()) {
        keys.permute(call, sorted.rows);
        rows[value_column].permute(call, sorted.rows);
    }
    auto ids = std::make_shared<Ids>(std::move(keys), storage_type, id_type, key.name, table.name());
    if (const auto& starts = sorted.group_starts; starts.size() + 1 < ids->size()) {
        const std::size_t repeated =
            partition_point(std::size_t{0}, starts.size(), [&](std::size_t i) { return starts[i] == i + 1; });
        throw Error(sqlstate::data_exception,
                    concat(key_name, " has the value ", ids->text(repeated), " more than once"), key_hint);
    }
    return {std::move(ids), std::move(rows[value_column])};
}

}  // namespace shoal::pg
