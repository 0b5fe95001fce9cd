#include "pg/input/number_array.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>

#include "pg/server/array.hpp"

namespace shoal::pg {

bool is_number_type(Oid type) {
    return type == FLOAT8OID || type == FLOAT4OID || type == INT4OID || type == INT8OID || type == INT2OID ||
           type == NUMERICOID;
}

double number_of(Datum value, Oid type) {
    switch (type) {
        case INT2OID:
            return DatumGetInt16(value);
        case INT4OID:
            return DatumGetInt32(value);
        case INT8OID:
            return static_cast<double>(DatumGetInt64(value));
        case FLOAT4OID:
            return DatumGetFloat4(value);
        case FLOAT8OID:
            return DatumGetFloat8(value);
        default:
            return server([&] {
                CHECK_FOR_INTERRUPTS();
                return DatumGetFloat8(DirectFunctionCall1(numeric_float8, value));
            });
    }
}

NumberArray::NumberArray(Datum array) : array_(array_of(array)), element_type_(ARR_ELEMTYPE(array_)) {
    const auto lengths = dimensions();
    size_ = lengths.empty()
                ? 0
                : std::accumulate(lengths.begin(), lengths.end(), std::size_t{1}, std::multiplies());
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
