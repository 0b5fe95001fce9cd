#include "pg/cocluster/geometry_values.hpp"

#include <algorithm>

namespace shoal::pg {

Datum GeometryValues::keep(NullableDatum value) {
    if (value.isnull) return 0;
    const auto bytes = payload(value.value);
    const std::size_t size = VARHDRSZ + bytes.size();
    const std::size_t padded = DOUBLEALIGN(size);

    // Blocks never grow past what they reserved, so copies stay where they are.
    if (copies_.empty() || copies_.back().capacity() - copies_.back().size() < padded) {
        const std::size_t block_bytes = std::size_t{1024} << std::min<std::size_t>(copies_.size(), 12);
        copies_.emplace_back().reserve(std::max(block_bytes, padded));
    }
    Vector<std::byte>& block = copies_.back();
    block.resize(block.size() + padded);
    std::byte* copy = &block[block.size() - padded];
    SET_VARSIZE(copy, size);
    std::ranges::copy(bytes, copy + VARHDRSZ);
    return PointerGetDatum(copy);
}

}  // namespace shoal::pg
