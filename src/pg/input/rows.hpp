#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/memory.hpp"
#include "core/portable.hpp"
#include "pg/input/spool.hpp"
#include "pg/input/table.hpp"
#include "pg/server/call.hpp"
#include "pg/server/row_builder.hpp"

namespace shoal::pg {

// What a table function returns its ids as. Each that returns bigint has a twin named with _text.
enum class IdType : std::uint8_t { bigint, text };

// An expression over the table's columns, made from Column::sql() and never from a user's text. Its type
// is geometry, geography, real[] or float8[], or has a cast to the one given.
struct ValueExpression {
    std::string sql;
    Oid type;
};

// A table's keys and values in the key's order, read as the caller in the statement's snapshot, by as many
// workers as the planner sees fit. NULL and repeated keys are errors. The call counts the rows.
class Rows {
public:
    Rows(Call& call, const Table& table, const Column& key, IdType id_type, const ValueExpression& value);

    std::size_t size() const { return sort_keys_.size(); }

    // Detoasted and aligned, for as long as this lives. Safe on any thread, as are the next four.
    NullableDatum value(std::size_t row) const { return records_[row].value(); }
    std::string id_text(std::size_t row) const;
    // For messages: "id 7 of parcels".
    std::string describe(std::size_t row) const;

    // Of the IdType. An array's rows are counted from `first`.
    Datum id(std::size_t row, RowBuilder& builder) const;
    Datum id_array(std::span<const Index> rows, RowBuilder& builder, std::size_t first = 0) const;
    // To return that many ids, on one thread.
    double seconds_for_ids(std::size_t ids) const;

    // Frees the values once they have been parsed, and keeps the ids.
    void release_values();

private:
    int64 id_number(std::size_t row) const;
    void index_records(Cpu& cpu, const std::vector<const ChunkHeader*>& chunks);

    const Call& call_;
    std::string table_name_;
    std::string key_name_;
    IdType id_type_;
    // A key that is no integer is read as its text and its rank.
    bool key_is_ranked_;
    std::vector<SpoolMapping> mappings_;
    Vector<Record> records_;
    Vector<std::uint64_t> sort_keys_;
};

}  // namespace shoal::pg
