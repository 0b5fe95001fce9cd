#include "pg/server/array.hpp"

#include <algorithm>
#include <cstring>

#include "core/memory.hpp"

extern "C" {
#include "access/detoast.h"
#include "access/table.h"
#include "access/tableam.h"
}

namespace shoal::pg {
namespace {

// As pg_detoast_datum, but a large value that is not compressed goes into huge pages.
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

}  // namespace

ArrayType* array_of(Datum array) {
    auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(array));
    if (VARATT_IS_EXTENDED(stored)) stored = server([&] { return detoast(stored); });
    return reinterpret_cast<ArrayType*>(stored);
}

std::size_t size_of(ArrayType* array) {
    return server([&] { return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)); });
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

ArrayType* allocate_array(Oid element_type, std::size_t element_bytes,
                          std::initializer_list<std::size_t> dimensions) {
    double product = 1;
    for (const std::size_t length : dimensions) product *= static_cast<double>(length);
    const std::size_t rank = product == 0 ? 0 : dimensions.size();
    const std::size_t header_bytes = ARR_OVERHEAD_NONULLS(rank);
    const std::size_t most =
        std::min<std::size_t>(MaxArraySize, (MaxAllocSize - header_bytes) / element_bytes);
    if (product > static_cast<double>(most)) {
        throw Error(sqlstate::program_limit_exceeded,
                    concat("a result of ", product, " elements is larger than an array can be (", most, ")"));
    }
    const std::size_t bytes = header_bytes + static_cast<std::size_t>(product) * element_bytes;
    auto* array = static_cast<ArrayType*>(server([&] { return palloc(bytes); }));
    prefer_huge_pages(array, bytes);
    std::memset(array, 0, header_bytes);
    SET_VARSIZE(array, bytes);
    array->ndim = static_cast<int>(rank);
    array->elemtype = element_type;
    for (std::size_t d = 0; d < rank; ++d) {
        ARR_DIMS(array)[d] = static_cast<int>(dimensions.begin()[d]);
        ARR_LBOUND(array)[d] = 1;
    }
    return array;
}

}  // namespace shoal::pg
