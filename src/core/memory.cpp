#include "core/memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "core/error.hpp"
#include "core/portable.hpp"

namespace shoal {
namespace {

constexpr std::size_t cache_line = 64;

// A large block is mapped directly. Its pages then go back to the system when it is freed, and they can be
// huge pages, which take far fewer faults.
bool is_large(std::size_t bytes) {
    return bytes >= 2 * huge_page_bytes;
}

// Linux aligns a mapping whose size is a multiple of the huge page, so that no small pages remain at its
// ends.
std::size_t whole_pages(std::size_t bytes) {
    return divide_up(bytes, huge_page_bytes) * huge_page_bytes;
}

void* map_pages(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

std::atomic<void (*)()> reclaim_memory{[] {}};

[[noreturn]] void exceed_limit(std::size_t bytes) {
    const Budget& budget = host_budget();
    throw Error(sqlstate::out_of_memory,
                concat("the job needs more memory than shoal.memory_limit (", size_text(budget.limit()), ")"),
                "Raise shoal.memory_limit, or split the job.",
                concat("It holds ", size_text(budget.used()), " and asked for ", size_text(bytes), " more."));
}

}  // namespace

std::size_t Budget::available() const {
    const std::size_t held = used();
    return held < limit() ? limit() - held : 0;
}

bool Budget::try_charge(std::size_t bytes) {
    std::size_t held = used();
    do {
        if (bytes > limit() || held > limit() - bytes) return false;
    } while (!used_.compare_exchange_weak(held, held + bytes));
    std::size_t highest = peak();
    while (highest < held + bytes && !peak_.compare_exchange_weak(highest, held + bytes)) {
    }
    return true;
}

Budget& host_budget() {
    static Budget budget;
    return budget;
}

Budget& gpu_budget() {
    static Budget budget;
    return budget;
}

void on_lack_of_host_memory(void (*reclaim)()) {
    reclaim_memory = reclaim;
}

void require_host_memory(std::size_t bytes) {
    if (bytes > host_budget().available()) reclaim_memory.load()();
    if (bytes > host_budget().available()) exceed_limit(bytes);
}

void charge_host_memory(std::size_t bytes) {
    if (host_budget().try_charge(bytes)) return;
    reclaim_memory.load()();
    if (!host_budget().try_charge(bytes)) exceed_limit(bytes);
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
    if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) == nullptr) return;
    madvise(memory, bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
}

void* allocate_host(std::size_t bytes) {
    charge_host_memory(bytes);
    void* memory = is_large(bytes) ? map_pages(whole_pages(bytes))
                                   : ::operator new(bytes, std::align_val_t{cache_line}, std::nothrow);
    if (memory == nullptr) {
        host_budget().refund(bytes);
        throw std::bad_alloc();
    }
    return memory;
}

void free_host(void* memory, std::size_t bytes) noexcept {
    if (is_large(bytes)) {
        munmap(memory, whole_pages(bytes));
    } else {
        ::operator delete(memory, std::align_val_t{cache_line});
    }
    host_budget().refund(bytes);
}

}  // namespace shoal
