// A slab is a set of chunks whose steps are in memory together, with one row for each step. A pass takes one
// slab after another, which bounds its memory.
#pragma once

#include <algorithm>
#include <span>

#include "core/memory.hpp"
#include "engines/hmm/sweep/sweep.hpp"

namespace shoal::hmm {

struct PassSize {
    std::size_t chunks;
    std::size_t states;
    std::size_t bytes_per_row;
    std::size_t budget;  // All slabs in use may take this many bytes together.
};

// A slab has at least one chunk, even if that exceeds these limits.
struct SlabLimits {
    std::size_t chunks;
    std::size_t rows;
};

// Divides the chunks of a pass into slabs, in order.
class Slabs {
public:
    Slabs(std::span<const Chunk> chunks, SlabLimits limits) : chunks_(chunks) {
        std::size_t rows = 0;
        for (std::size_t i = 0; i < chunks.size(); ++i) {
            if (i == 0 || i - starts_.back() >= limits.chunks || rows + chunks[i].length > limits.rows) {
                starts_.push_back(i);
                rows = 0;
            }
            rows += chunks[i].length;
            most_rows_ = std::max(most_rows_, rows);
        }
        starts_.push_back(chunks.size());
    }

    std::size_t count() const { return starts_.size() - 1; }
    std::size_t most_rows() const { return most_rows_; }

    // Copies a slab's chunks to `laid`, with their ids and rows set and the longest first. Returns the number
    // of rows.
    std::size_t lay_out(std::size_t slab, Vector<Chunk>& laid) const {
        laid.resize(starts_[slab + 1] - starts_[slab]);
        Index rows = 0;
        for (std::size_t i = 0; i < laid.size(); ++i) {
            laid[i] = chunks_[starts_[slab] + i];
            laid[i].id = static_cast<Index>(starts_[slab] + i);
            laid[i].row = std::exchange(rows, rows + laid[i].length);
        }
        const auto is_longer = [](const Chunk& a, const Chunk& b) { return a.length > b.length; };
        if (!std::is_sorted(laid.begin(), laid.end(), is_longer))
            std::sort(laid.begin(), laid.end(), is_longer);
        return rows;
    }

private:
    std::span<const Chunk> chunks_;
    Vector<std::size_t> starts_;
    std::size_t most_rows_ = 0;
};

// A slab, as kernels receive it.
struct Slab {
    std::span<const Chunk> on_host;
    std::span<const Chunk> on_device;
    std::size_t rows;
};

}  // namespace shoal::hmm
