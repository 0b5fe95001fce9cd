#include "pg/input/block.hpp"

#include "pg/server/memory_context.hpp"

namespace shoal::pg {

std::size_t BlockBuffer::fill(std::size_t first, std::size_t end, Fetch fetch) {
    // A block of this size is still in the processor's cache when it is parsed.
    const std::size_t limit = std::min(block_bytes(), std::size_t{4} << 20);
    columns_.clear();
    for (const TypeLayout layout : layouts_) columns_.emplace_back(layout);
    if (columns_.empty()) return end - first;

    for_each_on_backend(first, end, [&](std::size_t row) {
        std::size_t bytes = 0;
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            columns_[i].push_back(fetch(row, i));
            bytes += columns_[i].size() * Column::bytes_per_row + columns_[i].detoasted_bytes();
        }
        return bytes <= limit;
    });
    return columns_.front().size();
}

}  // namespace shoal::pg
