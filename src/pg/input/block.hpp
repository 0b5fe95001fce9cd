// A function reads its rows a block at a time, so that they need never all be in memory.
#pragma once

#include <array>
#include <cassert>
#include <vector>

#include "pg/input/column.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {

// The arguments of a function in consecutive rows. Each argument's Values count from the block's first row.
struct Block {
    static constexpr std::size_t max_arguments = 12;
    using Arguments = std::array<Values, max_arguments>;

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
    Arguments arguments;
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
    Block block_at(std::size_t first, std::size_t end) {
        if (first < loaded_.first || first >= loaded_.end()) {
            release();
            loaded_ = load(first, end);
        }
        return loaded_.slice(first, end);
    }

    // Frees the loaded block, unless it has rows from `end` on.
    void release_before(std::size_t end) {
        if (loaded_.end() <= end) release();
    }

    void release() {
        loaded_.size = 0;
        copies_.clear();
    }

    // Returns the mean size of the first argument in a block of copies, or 0 if it is constant.
    double bytes_per_value() const {
        if (copies_.empty() || varying_[0].first != 0) return 0;
        return static_cast<double>(copies_[0].detoasted_bytes()) / static_cast<double>(copies_[0].size());
    }

protected:
    // Announces an argument that may differ between rows.
    void add_varying(int argument, TypeLayout layout) { varying_.emplace_back(argument, layout); }

    // Returns the block with those arguments too, for rows that must be fetched one at a time. It has the
    // rows until `end`, or until it is full. fetch(row, argument) gives a value, and what it allocates is
    // freed after each row.
    template <class Fetch>
    Block with_copies(Block block, std::size_t end, const Fetch& fetch) {
        // A block of this size is still in the processor's cache when it is parsed.
        const std::size_t limit = std::min(block_bytes(), std::size_t{4} << 20);
        for (const auto& [argument, layout] : varying_) copies_.emplace_back(layout);
        block.size = end - block.first;
        if (copies_.empty()) return block;

        for_each_on_backend(block.first, end, [&](std::size_t row) {
            std::size_t bytes = 0;
            for (std::size_t i = 0; i < copies_.size(); ++i) {
                copies_[i].push_back(fetch(row, varying_[i].first));
                bytes += copies_[i].size() * Column::bytes_per_row + copies_[i].detoasted_bytes();
            }
            return bytes <= limit;
        });
        block.size = copies_.front().size();
        for (std::size_t i = 0; i < copies_.size(); ++i)
            block.arguments.at(varying_[i].first) = copies_[i].values();
        return block;
    }

private:
    virtual Block load(std::size_t first, std::size_t end) = 0;

    Block loaded_;
    std::vector<std::pair<int, TypeLayout>> varying_;
    std::vector<Column> copies_;
};

}  // namespace shoal::pg
