// Reading and making the server's values, alone and in tuple slots.
#pragma once

#include <cstddef>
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

// Returns the bytes after a variable-length value's header, which may have any alignment. Only a toasted
// value is copied, into the current memory context; for any other, this is safe on any thread.
inline std::span<const std::byte> payload(Datum value) {
    auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
    if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)) {
        stored = server([&] { return pg_detoast_datum_packed(stored); });
    }
    return {reinterpret_cast<const std::byte*>(VARDATA_ANY(stored)), VARSIZE_ANY_EXHDR(stored)};
}

inline std::string_view text_view(Datum text) {
    const auto bytes = payload(text);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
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

// Throws unless an argument, named as in SQL, has a value.
Datum required(NullableDatum argument, std::string_view name);

// Reads an integer argument that is required, and must be `least` or more.
std::size_t read_count(NullableDatum argument, std::string_view name, int32 least);

// Makes a value that may be NULL the function's result.
inline Datum returned(FunctionCallInfo fcinfo, NullableDatum result) {
    fcinfo->isnull = result.isnull;
    return result.value;
}

// Returns the type of an argument at this call site, seen through any domain.
Oid argument_type(FunctionCallInfo fcinfo, int argument);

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
