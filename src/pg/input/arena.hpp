#pragma once

#include <algorithm>
#include <cstddef>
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

    std::size_t capacity() const { return capacity_; }

private:
    // Chunks soon become large enough for huge pages, but the unused part of the last one stays a small share
    // of the memory that is left.
    void add_chunk(std::size_t least) {
        constexpr std::size_t smallest = 1024;
        constexpr std::size_t largest = 32 * huge_page_bytes;
        const std::size_t wanted = std::clamp(2 * capacity_, smallest, largest);
        const std::size_t bytes = std::max(least, std::min(wanted, host_budget().available() / 32));
        next_ = chunks_.emplace_back(bytes).data();
        room_ = bytes;
        capacity_ += bytes;
    }

    std::vector<Vector<std::byte>> chunks_;
    std::byte* next_ = nullptr;
    std::size_t room_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace shoal::pg
