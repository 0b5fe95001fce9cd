#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "core/memory.hpp"

namespace shoal::pg {

// Memory for many values that are freed together. It counts against shoal.memory_limit, and what it has
// handed out never moves.
class Arena {
public:
    // `bytes` must be a multiple of the alignment that the values need.
    std::byte* allocate(std::size_t bytes) {
        if (bytes > room_) add_chunk(bytes);
        room_ -= bytes;
        return std::exchange(next_, next_ + bytes);
    }

    // Frees all values, but keeps the last chunk for the next ones.
    void reset();

    // Has each thread write to one of the next huge pages, so that the system clears those pages in parallel.
    // Clearing a page takes longer than filling it.
    void prefault(int threads);

    std::size_t capacity() const { return capacity_; }

private:
    void add_chunk(std::size_t least);

    std::vector<Vector<std::byte>> chunks_;
    std::byte* next_ = nullptr;
    std::size_t room_ = 0;
    std::size_t untouched_ = 0;  // This many bytes at the end of the last chunk have not been faulted in.
    std::size_t capacity_ = 0;
};

}  // namespace shoal::pg
