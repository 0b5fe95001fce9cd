// Reading and making the server's values, alone and in tuple slots.
#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "pg/server/guard.hpp"

namespace shoal::pg {

inline constexpr NullableDatum null_datum{0, true};

inline NullableDatum not_null(Datum value) {
    return {value, false};
}

inline NullableDatum bigint_value(std::size_t number) {
    return not_null(Int64GetDatum(static_cast<int64>(number)));
}

inline NullableDatum float8_value(double number) {
    return not_null(Float8GetDatum(number));
}

inline varlena* as_varlena(Datum value) {
    return reinterpret_cast<varlena*>(DatumGetPointer(value));
}

// Returns true for a value that is compressed or stored out of line.
inline bool is_toasted(const varlena* value) {
    return VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value);
}

// An expanded object or an indirect pointer refers to memory that only the backend can read, and that will
// not last.
inline bool is_in_other_memory(const varlena* value) {
    return VARATT_IS_EXTERNAL(value) && !VARATT_IS_EXTERNAL_ONDISK(value);
}

// Returns the bytes after a variable-length value's header, which may have any alignment. Only a toasted
// value is copied, into the current memory context; for any other, this is safe on any thread.
inline std::span<const std::byte> payload(Datum value) {
    varlena* stored = as_varlena(value);
    if (is_toasted(stored)) stored = server([&] { return pg_detoast_datum_packed(stored); });
    return {reinterpret_cast<const std::byte*>(VARDATA_ANY(stored)), VARSIZE_ANY_EXHDR(stored)};
}

inline std::string_view text_view(Datum text) {
    const auto bytes = payload(text);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Reads a value that need not be aligned, and moves past it.
template <class T>
T take(const char*& from) {
    T value;
    std::memcpy(&value, std::exchange(from, from + sizeof value), sizeof value);
    return value;
}

// Returns aligned memory for a new value of that many bytes.
using Allocate = FunctionRef<void*(std::size_t bytes)>;

// Allocates in the current memory context. A large value counts against shoal.memory_limit until that context
// is reset.
inline constexpr struct InCurrentContext {
    void* operator()(std::size_t bytes) const;
} in_current_context;

Datum text_datum(std::string_view text);

inline NullableDatum text_value(std::string_view text) {
    return not_null(text_datum(text));
}

inline bool is_integer_type(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

inline int64 integer_of(Datum value, Oid type) {
    return type == INT2OID   ? DatumGetInt16(value)
           : type == INT4OID ? DatumGetInt32(value)
                             : DatumGetInt64(value);
}

// Returns true for smallint, integer, bigint, real, double precision and numeric.
bool is_number_type(Oid type);

// Converts a value of such a type. It calls the server only for a numeric of many digits or extreme size.
double number_of(Datum value, Oid type);

// Throws unless an argument, named as in SQL, has a value.
Datum required(NullableDatum argument, std::string_view name);

// Reads a float8 argument that is required, and must pass the test. `rule` says that in words.
double read_number(NullableDatum argument, std::string_view name, bool (*is_allowed)(double),
                   std::string_view rule, const char* hint = "");

// Reads an integer argument that is required, and must be `least` or more.
std::size_t read_count(NullableDatum argument, std::string_view name, int32 least);

// Makes a value that may be NULL the function's result.
inline Datum returned(FunctionCallInfo fcinfo, NullableDatum result) {
    fcinfo->isnull = result.isnull;
    return result.value;
}

std::string type_name(Oid type);

// Returns the value as SQL prints it, for messages.
std::string value_text(NullableDatum value, Oid type);

// Refuses with SQLSTATE 54000 more rows than an Index can count.
void check_row_count(std::size_t rows);

// Forms the composite that the function is declared to return. Columns that the catalog lacks are left out.
Datum result_record(FunctionCallInfo fcinfo, std::initializer_list<NullableDatum> columns);

// The slot must be deformed. Columns count from 0.
inline NullableDatum slot_value(const TupleTableSlot* slot, std::size_t column) {
    return {slot->tts_values[column], slot->tts_isnull[column]};
}

// Stores value_of(column) in each column of a virtual slot.
template <class ValueOf>
void fill_virtual_slot(TupleTableSlot* slot, const ValueOf& value_of) {
    // This does the work of ExecClearTuple() and ExecStoreVirtualTuple(), whose calls would cost more than a
    // row does.
    if (TTS_SHOULDFREE(slot)) ExecClearTuple(slot);
    const int columns = slot->tts_tupleDescriptor->natts;
    for (int column = 0; column < columns; ++column) {
        const NullableDatum value = value_of(column);
        slot->tts_values[column] = value.value;
        slot->tts_isnull[column] = value.isnull;
    }
    slot->tts_flags &= ~TTS_FLAG_EMPTY;
    slot->tts_nvalid = static_cast<AttrNumber>(columns);
}

}  // namespace shoal::pg
