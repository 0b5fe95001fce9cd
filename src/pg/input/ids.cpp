#include "pg/input/ids.hpp"

#include <charconv>

#include "pg/server/datum.hpp"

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

int64 Ids::number(std::size_t row) const {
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

}  // namespace shoal::pg
