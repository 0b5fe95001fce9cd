#include "pg/input/rows.hpp"

#include <algorithm>
#include <array>

#include "core/algorithms.hpp"

extern "C" {
#include "executor/spi.h"
}

namespace shoal::pg {
namespace {

constexpr double index_seconds_per_row = 40e-9;
constexpr double free_seconds_per_byte = 0.15e-9;

// Importers of shapefiles make keys of type numeric(p, 0).
bool holds_bigints(const Column& key) {
    if (key.type != NUMERICOID)
        return key.type == INT2OID || key.type == INT4OID || key.type == INT8OID || key.type == OIDOID;
    const int32 precision_and_scale = key.type_modifier - VARHDRSZ;
    return precision_and_scale >= 0 && (precision_and_scale & 0xFFFF) == 0 &&
           (precision_and_scale >> 16) <= 18;
}

// Every name is qualified and every argument has the declared type, so no other object can be taken for one
// of these, whatever the search_path and whoever else may create objects in the schemas.
std::string spool_query(const Call& call, const Table& table, const Column& key,
                        const ValueExpression& value) {
    const char* value_type = server([&] { return format_type_be_qualified(value.type); });
    const std::string id = key.sql();
    const std::string keys =
        holds_bigints(key)
            ? concat(id, "::bigint, NULL::pg_catalog.text")
            : concat("CASE WHEN ", id,
                     "::pg_catalog.text IS NOT NULL THEN pg_catalog.dense_rank() OVER (ORDER BY ", "source.",
                     id, ") END, ", id, "::pg_catalog.text");
    return concat("SELECT ", call.sibling("shoal_spool"), "($1, $2, key, key_text, value) FROM (SELECT ",
                  keys, ", (", value.sql, ")::", value_type, " FROM ", table.sql(),
                  " source) spooled (key, key_text, value)");
}

// Returns the number of rows. A cursor or a row limit would make the plan serial.
std::size_t fill_spool(const Spool& spool, const std::string& query) {
    std::array<Oid, 2> types{INT4OID, INT4ARRAYOID};
    std::array<Datum, 2> values{Int32GetDatum(MyProcPid), spool.descriptors()};
    return server([&] {
        SPI_connect();
        SPI_execute_with_args(query.c_str(), types.size(), types.data(), values.data(), nullptr, true, 0);
        bool is_null = false;
        const int64 count =
            DatumGetInt64(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null));
        SPI_finish();
        return static_cast<std::size_t>(count);
    });
}

}  // namespace

Rows::Rows(Call& call, const Table& table, const Column& key, IdType id_type, const ValueExpression& value)
    : call_(call),
      table_name_(table.name()),
      key_name_(key.name),
      id_type_(id_type),
      key_is_ranked_(!holds_bigints(key)) {
    const std::string key_column = concat("key column \"", key_name_, "\" of ", table_name_);
    if (key_is_ranked_ && id_type == IdType::bigint) {
        throw Error(sqlstate::datatype_mismatch,
                    concat(key_column, " is of type ", type_name(key.type), ", not an integer"),
                    concat("Use ", call.name(), "_text, which takes keys of any type."));
    }
    std::size_t rows = 0;
    {
        const Spool spool;
        rows = fill_spool(spool, spool_query(call, table, key, value));
        check_row_count(rows);
        mappings_ = spool.map();
    }
    call.count_rows(rows);

    std::vector<const ChunkHeader*> chunks;
    for (const SpoolMapping& mapping : mappings_) mapping.list_chunks(chunks);
    if (std::ranges::any_of(chunks, &ChunkHeader::saw_null_key)) {
        throw Error(
            sqlstate::null_value_not_allowed, concat(key_column, " has a NULL"),
            "Every row needs an id of its own. Name another column, or leave those rows out with a view.");
    }
    std::size_t records = 0;
    for (const ChunkHeader* chunk : chunks) records += chunk->records;
    if (records != rows) {
        throw Error(sqlstate::internal_error,
                    concat("read ", records, " of the ", rows, " rows of ", table_name_));
    }

    std::size_t repeated = rows;
    call.run_on_cpu(index_seconds_per_row * static_cast<double>(rows), [&](Cpu& cpu) {
        index_records(cpu, chunks);
        const auto if_repeated = [&](std::size_t i) {
            return i > 0 && sort_keys_[i] == sort_keys_[i - 1] ? i : rows;
        };
        repeated = cpu.reduce(rows, rows, if_repeated, std::ranges::min);
    });
    if (repeated < rows) {
        throw Error(sqlstate::data_exception,
                    concat(key_column, " has the value ", id_text(repeated), " more than once"),
                    "Every row needs an id of its own. Name another column, or number the rows in a view.");
    }
}

void Rows::index_records(Cpu& cpu, const std::vector<const ChunkHeader*>& chunks) {
    cpu.job().enter("sorting ids");
    Vector<std::uint64_t> first_rows(chunks.size());
    std::ranges::transform(chunks, first_rows.begin(), &ChunkHeader::records);
    const std::size_t rows = cpu.exclusive_scan(first_rows);

    Vector<Record> unsorted(rows);
    sort_keys_.resize(rows);
    const auto index_chunk = [&](std::size_t c) {
        Record record(reinterpret_cast<const std::byte*>(chunks[c] + 1));
        for (std::size_t row = first_rows[c]; row < first_rows[c] + chunks[c]->records; ++row) {
            unsorted[row] = record;
            // With this bit flipped, unsigned numbers order as bigints do.
            sort_keys_[row] = static_cast<std::uint64_t>(record.key()) ^ sign_bit;
            record = record.next(chunks[c]->has_key_text != 0);
        }
    };
    cpu.for_each(chunks.size(), index_chunk, 1);
    auto order = indices(cpu, rows);
    cpu.sort_pairs(sort_keys_, order);
    records_ = gather(cpu, unsorted.data(), order);
}

void Rows::release_values() {
    if (key_is_ranked_) return;
    std::size_t bytes = 0;
    for (const SpoolMapping& mapping : mappings_) bytes += mapping.size();
    call_.run_on_cpu(free_seconds_per_byte * static_cast<double>(bytes), [&](Cpu& cpu) {
        cpu.job().enter("freeing rows");
        cpu.for_each(mappings_.size(), [&](std::size_t i) { mappings_[i].discard(); }, 1);
    });
    records_ = Vector<Record>();
    mappings_.clear();
}

int64 Rows::id_number(std::size_t row) const {
    return static_cast<int64>(sort_keys_[row] ^ sign_bit);
}

std::string Rows::id_text(std::size_t row) const {
    if (key_is_ranked_) return std::string(text_view(records_[row].key_text().value));
    return to_text(id_number(row));
}

std::string Rows::describe(std::size_t row) const {
    return concat(key_name_, " ", id_text(row), " of ", table_name_);
}

Datum Rows::id(std::size_t row, RowBuilder& builder) const {
    return id_type_ == IdType::text ? builder.text(id_text(row)) : Int64GetDatum(id_number(row));
}

Datum Rows::id_array(std::span<const Index> rows, RowBuilder& builder, std::size_t first) const {
    return id_type_ == IdType::text
               ? builder.text_array(rows.size(), [&](std::size_t i) { return id_text(rows[i] - first); })
               : builder.bigint_array(rows.size(), [&](std::size_t i) { return id_number(rows[i] - first); });
}

double Rows::seconds_for_ids(std::size_t ids) const {
    return (id_type_ == IdType::text ? 80e-9 : 10e-9) * static_cast<double>(ids);
}

}  // namespace shoal::pg
