#include "pg/server/row_builder.hpp"

#include <algorithm>
#include <cstring>

extern "C" {
#include "access/htup_details.h"
#include "utils/tuplestore.h"
}

namespace shoal::pg {
namespace {

constexpr std::size_t list_header_bytes = ARR_OVERHEAD_NONULLS(1);

void check_size(std::size_t bytes) {
    if (bytes <= MaxAllocSize) return;
    throw Error(
        sqlstate::program_limit_exceeded,
        concat("a row of the result is larger than the server allows (", size_text(MaxAllocSize), ")"),
        "Its cluster has too many ids for an array. Use the window function instead.");
}

// Fills in the header of an array whose elements are in place.
Datum finish_list(Vector<std::byte>& value, Oid element_type, std::size_t size) {
    auto* array = reinterpret_cast<ArrayType*>(value.data());
    SET_VARSIZE(array, size == 0 ? sizeof(ArrayType) : value.size());
    array->ndim = size == 0 ? 0 : 1;
    array->dataoffset = 0;
    array->elemtype = element_type;
    ARR_DIMS(array)[0] = static_cast<int>(size);
    ARR_DIMS(array)[1] = 1;  // the lower bound
    return PointerGetDatum(array);
}

void write_text(std::byte* place, std::string_view text) {
    SET_VARSIZE(place, VARHDRSZ + text.size());
    std::memcpy(place + VARHDRSZ, text.data(), text.size());
}

}  // namespace

void RowBuilder::start(TupleDesc description, const Job& job) {
    description_ = description;
    job_ = &job;
    values_used_ = 0;
    tuple_bytes_ = 0;
}

RowBuilder::Bytes& RowBuilder::next_value(std::size_t bytes) {
    check_size(bytes);
    Bytes& value = values_.at(values_used_++);
    value.resize(bytes);
    return value;
}

Datum RowBuilder::text(std::string_view text) {
    Bytes& value = next_value(VARHDRSZ + text.size());
    write_text(value.data(), text);
    return PointerGetDatum(value.data());
}

Datum RowBuilder::text_array(std::size_t size, FunctionRef<std::string(std::size_t)> element) {
    Bytes& value = next_value(list_header_bytes);
    for (std::size_t i = 0; i < size; ++i) {
        job_->check_stop();
        const std::string text = element(i);
        const std::size_t start = value.size();
        const std::size_t end = start + INTALIGN(VARHDRSZ + text.size());
        check_size(end);
        value.resize(end, std::byte{0});
        write_text(&value[start], text);
    }
    return finish_list(value, TEXTOID, size);
}

Datum RowBuilder::bigint_array(std::size_t size, FunctionRef<int64(std::size_t)> element) {
    Bytes& value = next_value(list_header_bytes + size * sizeof(int64));
    auto* elements = reinterpret_cast<int64*>(value.data() + list_header_bytes);
    for (std::size_t i = 0; i < size; ++i) {
        job_->check_stop();
        elements[i] = element(i);
    }
    return finish_list(value, INT8OID, size);
}

// As heap_form_tuple does. The two server functions only read and write through their arguments.
void RowBuilder::add(std::initializer_list<Field> fields) {
    Columns row(fields);
    const bool has_null = std::ranges::any_of(fields, &Field::isnull);
    const std::size_t header_bytes =
        MAXALIGN(SizeofHeapTupleHeader + (has_null ? BITMAPLEN(description_->natts) : 0));
    const std::size_t data_bytes = heap_compute_data_size(description_, row.values.data(), row.nulls.data());
    const std::size_t bytes = header_bytes + data_bytes;
    check_size(bytes);

    if (tuple_bytes_ + bytes > tuples_.size()) tuples_.resize(2 * tuple_bytes_ + MAXALIGN(bytes));
    char* start = reinterpret_cast<char*>(&tuples_[tuple_bytes_]);
    tuple_bytes_ += MAXALIGN(bytes);
    std::memset(start, 0, bytes);
    auto* header = reinterpret_cast<HeapTupleHeader>(start);
    HeapTupleHeaderSetDatumLength(header, bytes);
    HeapTupleHeaderSetNatts(header, description_->natts);
    header->t_hoff = header_bytes;
    heap_fill_tuple(description_, row.values.data(), row.nulls.data(), start + header_bytes, data_bytes,
                    &header->t_infomask, has_null ? header->t_bits : nullptr);
    values_used_ = 0;
}

void RowBuilder::copy_to(Tuplestorestate* store) {
    server([&] {
        HeapTupleData tuple{};
        for (std::size_t at = 0; at < tuple_bytes_; at += MAXALIGN(tuple.t_len)) {
            CHECK_FOR_INTERRUPTS();
            tuple.t_data = reinterpret_cast<HeapTupleHeader>(&tuples_[at]);
            tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
            tuplestore_puttuple(store, &tuple);
        }
    });
}

}  // namespace shoal::pg
