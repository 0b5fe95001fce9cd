#include "pg/input/ids.hpp"

#include <charconv>

#include "pg/server/array.hpp"

extern "C" {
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

}  // namespace

inline int64 Ids::number(std::size_t row) const {
    const Datum key = keys_[row].value;
    switch (key_type_) {
        case INT2OID:
            return DatumGetInt16(key);
        case INT4OID:
            return DatumGetInt32(key);
        case OIDOID:
            return DatumGetObjectId(key);
        default:
            return DatumGetInt64(key);
    }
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

NullableDatum Ids::id(std::size_t row) const {
    if (id_type_ == IdType::bigint) return not_null(Int64GetDatum(number(row)));
    TextBuffer buffer;
    return not_null(text_datum(text(row, buffer)));
}

NullableDatum Ids::array(std::span<const Index> rows, std::size_t first) const {
    if (id_type_ == IdType::text) {
        TextBuffer buffer;
        const auto text_at = [&](std::size_t i) { return std::optional(text(rows[i] - first, buffer)); };
        return not_null(PointerGetDatum(text_array(rows.size(), text_at)));
    }
    ArrayType* array = allocate_array(INT8OID, sizeof(int64), {rows.size()});
    auto* elements = elements_of<int64>(array);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        elements[i] = number(rows[i] - first);
        check_for_interrupts();
    }
    return not_null(PointerGetDatum(array));
}

}  // namespace shoal::pg
