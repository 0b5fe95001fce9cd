#include "pg/server/array.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>

#include "core/memory.hpp"

namespace shoal::pg {
namespace {

// Does what pg_detoast_datum does, but puts a large value that is not compressed into huge pages.
varlena* detoast(varlena* stored) {
    if (!VARATT_IS_EXTERNAL_ONDISK(stored)) return pg_detoast_datum(stored);
    varatt_external pointer;
    VARATT_EXTERNAL_GET_POINTER(pointer, stored);
    const int32 bytes = VARATT_EXTERNAL_GET_EXTSIZE(pointer);
    if (VARATT_EXTERNAL_IS_COMPRESSED(pointer) || bytes < static_cast<int32>(2 * huge_page_bytes))
        return pg_detoast_datum(stored);
    auto* whole = static_cast<varlena*>(palloc(VARHDRSZ + bytes));
    prefer_huge_pages(whole, VARHDRSZ + bytes);
    SET_VARSIZE(whole, VARHDRSZ + bytes);
    Relation chunks = table_open(pointer.va_toastrelid, AccessShareLock);
    table_relation_fetch_toast_slice(chunks, pointer.va_valueid, bytes, 0, bytes, whole);
    table_close(chunks, AccessShareLock);
    return whole;
}

std::size_t header_bytes(std::size_t rank, std::size_t elements, bool has_nulls) {
    return has_nulls ? ARR_OVERHEAD_WITHNULLS(rank, elements) : ARR_OVERHEAD_NONULLS(rank);
}

void check_element_count(double count, std::size_t most) {
    if (count <= static_cast<double>(most)) return;
    throw Error(sqlstate::program_limit_exceeded,
                concat("a result of ", count, " elements is larger than an array can be (", most, ")"));
}

}  // namespace

ArrayType* array_of(Datum array) {
    varlena* stored = as_varlena(array);
    if (VARATT_IS_EXTENDED(stored)) stored = server([&] { return detoast(stored); });
    return reinterpret_cast<ArrayType*>(stored);
}

std::size_t size_of(ArrayType* array) {
    const int* lengths = ARR_DIMS(array);
    return std::accumulate(lengths, lengths + ARR_NDIM(array), std::size_t{ARR_NDIM(array) > 0},
                           std::multiplies());
}

void for_elements(ArrayType* array, FunctionRef<void(std::size_t, NullableDatum)> visit) {
    ArrayIterator iterator = server([&] { return array_create_iterator(array, 0, nullptr); });
    NullableDatum element{};
    for (std::size_t position = 0; array_iterate(iterator, &element.value, &element.isnull); ++position) {
        check_for_interrupts();
        visit(position, element);
    }
    array_free_iterator(iterator);
}

void require_list(ArrayType* array, std::string_view name) {
    if (ARR_NDIM(array) <= 1) return;
    throw Error(sqlstate::array_subscript_error, concat(name, " must be a one-dimensional array, not one of ",
                                                        ARR_NDIM(array), " dimensions"));
}

ArrayType* start_array(Oid element_type, std::span<const std::size_t> dimensions, std::size_t elements,
                       std::size_t data_bytes, bool has_nulls, Allocate allocate) {
    const std::size_t rank = elements == 0 ? 0 : dimensions.size();
    const std::size_t header = header_bytes(rank, elements, has_nulls);
    const std::size_t bytes = header + data_bytes;
    auto* array = static_cast<ArrayType*>(allocate(bytes));
    std::memset(array, 0, header);
    SET_VARSIZE(array, bytes);
    array->ndim = static_cast<int>(rank);
    array->dataoffset = has_nulls ? static_cast<int32>(header) : 0;
    array->elemtype = element_type;
    for (std::size_t d = 0; d < rank; ++d) {
        ARR_DIMS(array)[d] = static_cast<int>(dimensions[d]);
        ARR_LBOUND(array)[d] = 1;
    }
    return array;
}

ArrayType* allocate_array(Oid element_type, std::size_t element_bytes,
                          std::span<const std::size_t> dimensions, Allocate allocate) {
    double product = 1;
    for (const std::size_t length : dimensions) product *= static_cast<double>(length);
    const std::size_t room = MaxAllocSize - ARR_OVERHEAD_NONULLS(dimensions.size());
    check_element_count(product, std::min<std::size_t>(MaxArraySize, room / element_bytes));
    const auto elements = static_cast<std::size_t>(product);
    return start_array(element_type, dimensions, elements, elements * element_bytes, false, allocate);
}

ArrayType* text_array(std::size_t count, FunctionRef<std::optional<std::string_view>(std::size_t)> text_at,
                      Allocate allocate) {
    check_element_count(static_cast<double>(count), MaxArraySize);
    std::size_t data_bytes = 0;
    bool has_nulls = false;
    for (std::size_t i = 0; i < count; ++i) {
        check_for_interrupts();
        const std::optional<std::string_view> text = text_at(i);
        has_nulls |= !text;
        if (text) data_bytes += text_element_bytes(text->size());
    }
    check_result_bytes(header_bytes(1, count, has_nulls) + data_bytes);

    ArrayType* array = start_array(TEXTOID, {&count, 1}, count, data_bytes, has_nulls, allocate);
    char* out = ARR_DATA_PTR(array);
    for (std::size_t i = 0; i < count; ++i) {
        check_for_interrupts();
        const std::optional<std::string_view> text = text_at(i);
        if (!text) continue;
        if (has_nulls) ARR_NULLBITMAP(array)[i / 8] |= 1U << (i % 8);
        char* next = out + text_element_bytes(text->size());
        SET_VARSIZE(out, VARHDRSZ + text->size());
        std::fill(std::ranges::copy(*text, out + VARHDRSZ).out, next, 0);
        out = next;
    }
    return array;
}

ArrayType* record_array(Oid element_type, std::span<const NullableDatum> records, Allocate allocate) {
    const std::size_t count = records.size();
    std::size_t data_bytes = 0;
    for (const NullableDatum record : records) data_bytes += MAXALIGN(VARSIZE(DatumGetPointer(record.value)));
    check_result_bytes(data_bytes);

    ArrayType* array = start_array(element_type, {&count, 1}, count, data_bytes, false, allocate);
    char* out = ARR_DATA_PTR(array);
    for (const NullableDatum record : records) {
        const char* bytes = DatumGetPointer(record.value);
        char* next = out + MAXALIGN(VARSIZE(bytes));
        std::fill(std::copy_n(bytes, VARSIZE(bytes), out), next, 0);
        out = next;
    }
    return array;
}

void check_result_bytes(std::size_t bytes) {
    constexpr std::size_t room_for_headers = 256;
    if (bytes <= MaxAllocSize - room_for_headers) return;
    throw Error(sqlstate::program_limit_exceeded,
                concat("a result of ", size_text(bytes), " is larger than a value can be (1GB)"));
}

NumberArray::NumberArray(Datum array)
    : array_(array_of(array)), element_type_(ARR_ELEMTYPE(array_)), size_(size_of(array_)) {
    if (is_number_type(element_type_)) return;
    element_type_ = server([&] { return getBaseType(element_type_); });
    if (!is_number_type(element_type_)) {
        throw Error(sqlstate::datatype_mismatch,
                    concat("expected an array of numbers, not of ", type_name(ARR_ELEMTYPE(array_))));
    }
}

bool NumberArray::is_null(std::size_t position) const {
    const bits8* present = ARR_NULLBITMAP(array_);
    return present != nullptr && (present[position / 8] >> (position % 8) & 1) == 0;
}

std::optional<std::size_t> NumberArray::first_null() const {
    if (!ARR_HASNULL(array_)) return std::nullopt;
    for (std::size_t position = 0; position < size_; ++position) {
        if (is_null(position)) return position;
    }
    return std::nullopt;
}

template <class T>
void NumberArray::copy_to(T* out, T null_value) const {
    // NULLs take no room among the elements.
    const auto copy = [&](auto next) {
        if (!ARR_HASNULL(array_)) {
            for (std::size_t i = 0; i < size_; ++i) out[i] = static_cast<T>(next());
        } else {
            for (std::size_t i = 0; i < size_; ++i) out[i] = is_null(i) ? null_value : static_cast<T>(next());
        }
    };
    const auto copy_from = [&](const auto* element) { copy([&] { return *element++; }); };
    switch (element_type_) {
        case INT2OID:
            return copy_from(elements_of<int16>(array_));
        case INT4OID:
            return copy_from(elements_of<int32>(array_));
        case INT8OID:
            return copy_from(elements_of<int64>(array_));
        case FLOAT4OID:
            return copy_from(elements_of<float4>(array_));
        case FLOAT8OID:
            return copy_from(elements_of<float8>(array_));
        default:
            const char* element = ARR_DATA_PTR(array_);
            return copy([&] {
                const Datum number = PointerGetDatum(element);
                element += INTALIGN(VARSIZE_ANY(element));
                return number_of(number, NUMERICOID);
            });
    }
}

template void NumberArray::copy_to(double*, double) const;
template void NumberArray::copy_to(float*, float) const;
template void NumberArray::copy_to(std::int32_t*, std::int32_t) const;

}  // namespace shoal::pg
