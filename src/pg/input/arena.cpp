#include "pg/input/arena.hpp"

#include <algorithm>

#include "core/cpu.hpp"

namespace shoal::pg {

// Chunks soon become large enough for huge pages, but the unused part of the last one stays a small share of
// the memory that is left.
void Arena::add_chunk(std::size_t least) {
    constexpr std::size_t smallest = 1024;
    constexpr std::size_t largest = 32 * huge_page_bytes;
    const std::size_t wanted = std::clamp(2 * capacity_, smallest, largest);
    const std::size_t bytes = std::max(least, std::min(wanted, host_budget().available() / 32));
    next_ = chunks_.emplace_back(bytes).data();
    room_ = bytes;
    untouched_ = bytes;
    capacity_ += bytes;
}

void Arena::reset() {
    if (chunks_.empty()) return;
    chunks_.erase(chunks_.begin(), chunks_.end() - 1);
    next_ = chunks_[0].data();
    capacity_ = room_ = chunks_[0].size();
}

void Arena::prefault(int threads) {
    untouched_ = std::min(untouched_, room_);
    const std::size_t ready = room_ - untouched_;
    if (ready >= huge_page_bytes || untouched_ < huge_page_bytes) return;
    const std::size_t pages = std::min<std::size_t>(untouched_ / huge_page_bytes, threads);
    // Each small page is written, since the system may have no huge ones.
    constexpr std::size_t small_page_bytes = 4096;
    const auto touch = [&](std::size_t page) {
        std::byte* first = next_ + ready + page * huge_page_bytes;
        for (std::size_t i = small_page_bytes - 1; i < huge_page_bytes; i += small_page_bytes)
            first[i] = std::byte{0};
    };
    Job job;
    Cpu(job, threads).for_each(pages, touch, 1);
    untouched_ -= pages * huge_page_bytes;
}

}  // namespace shoal::pg
