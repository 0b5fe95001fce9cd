// A function reads its rows a block at a time, so that they need never all be in memory.
#pragma once

#include <array>
#include <cassert>
#include <vector>

#include "pg/input/column.hpp"

namespace shoal::pg {

// The arguments of a function in consecutive rows. Each argument's Values count from the block's first row.
struct Block {
    static constexpr std::size_t max_arguments = 12;

    std::size_t end() const { return first + size; }
    Values operator[](int argument) const { return arguments.at(argument); }

    // Returns those rows from `begin` up to `until` that the block has. It must have the first of them.
    Block slice(std::size_t begin, std::size_t until) const {
        assert(first <= begin && begin < end());
        Block part{begin, std::min(until, end()) - begin, {}};
        for (std::size_t i = 0; i < max_arguments; ++i) part.arguments[i] = arguments[i].from(begin - first);
        return part;
    }

    std::size_t first = 0;
    std::size_t size = 0;
    std::array<Values, max_arguments> arguments;
};

// Returns how large a block's values may be once they are detoasted.
inline std::size_t block_bytes() {
    return std::min(host_budget().available() / 32, std::size_t{64} << 20);
}

// Where the blocks of one function come from. A block lasts until another is loaded, or until release().
class BlockSource {
public:
    BlockSource() = default;
    BlockSource(const BlockSource&) = delete;
    BlockSource& operator=(const BlockSource&) = delete;
    virtual ~BlockSource() = default;

    // Returns a block that starts at `first`, has at least one row, and ends no later than `end`.
    Block block_at(const Call& call, std::size_t first, std::size_t end) {
        if (first < loaded_.first || first >= loaded_.end()) {
            release();
            loaded_ = load(call, first, end);
        }
        return loaded_.slice(first, end);
    }

    // Frees the loaded block, unless it has rows from `end` on.
    void release_before(std::size_t end) {
        if (loaded_.end() <= end) release();
    }

    void release() {
        loaded_.size = 0;
        free_values();
    }

private:
    virtual Block load(const Call& call, std::size_t first, std::size_t end) = 0;
    virtual void free_values() = 0;

    Block loaded_;
};

// Holds the values of a block whose rows must be fetched one at a time.
class BlockBuffer {
public:
    using Fetch = FunctionRef<NullableDatum(std::size_t row, std::size_t column)>;

    explicit BlockBuffer(std::vector<TypeLayout> layouts) : layouts_(std::move(layouts)) {}

    // Copies the rows from `first` on, until `end` or until the block is full, and returns their number. What
    // `fetch` allocates is freed after each row.
    std::size_t fill(std::size_t first, std::size_t end, Fetch fetch);
    const Column& operator[](std::size_t column) const { return columns_[column]; }
    void clear() { columns_.clear(); }

private:
    std::vector<TypeLayout> layouts_;
    std::vector<Column> columns_;
};

}  // namespace shoal::pg
