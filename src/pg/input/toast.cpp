#include "pg/input/toast.hpp"

#include <lz4.h>

#include <cassert>
#include <cstring>

#include "core/error.hpp"

extern "C" {
#include "access/detoast.h"
#include "access/toast_compression.h"
#include "common/pg_lzcompress.h"
}

namespace shoal::pg {

std::size_t detoasted_size(const varlena* value) {
    if (VARATT_IS_COMPRESSED(value)) return VARHDRSZ + VARDATA_COMPRESSED_GET_EXTSIZE(value);
    assert(VARATT_IS_EXTERNAL_ONDISK(value));
    varatt_external pointer;
    std::memcpy(&pointer, VARDATA_EXTERNAL(value), sizeof pointer);
    return pointer.va_rawsize;
}

void decompress(const varlena* value, std::byte* place) {
    constexpr SqlState data_corrupted{"XX001"};
    const char* source = reinterpret_cast<const char*>(value) + VARHDRSZ_COMPRESSED;
    const auto source_bytes = static_cast<int>(VARSIZE(value) - VARHDRSZ_COMPRESSED);
    const auto bytes = static_cast<int>(VARDATA_COMPRESSED_GET_EXTSIZE(value));
    SET_VARSIZE(place, VARHDRSZ + bytes);
    const int written = VARDATA_COMPRESSED_GET_COMPRESS_METHOD(value) == TOAST_LZ4_COMPRESSION_ID
                            ? LZ4_decompress_safe(source, VARDATA(place), source_bytes, bytes)
                            : pglz_decompress(source, source_bytes, VARDATA(place), bytes, true);
    if (written != bytes) throw Error(data_corrupted, "compressed data is corrupt");
}

}  // namespace shoal::pg
