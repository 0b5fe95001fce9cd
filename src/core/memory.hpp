// Memory that counts against shoal.memory_limit and shoal.gpu_memory_limit.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>
#include <limits>
#include <new>
#include <utility>
#include <vector>

namespace shoal {

// Counts the bytes that this process holds of one kind of memory, against a limit. Any thread may use it.
class Budget {
public:
    void set_limit(std::size_t bytes) { limit_ = bytes; }
    std::size_t limit() const { return limit_; }
    std::size_t used() const { return used_; }
    std::size_t available() const;

    std::size_t peak() const { return peak_; }
    void reset_peak() { peak_ = used(); }

    [[nodiscard]] bool try_charge(std::size_t bytes);
    void refund(std::size_t bytes) {
        assert(bytes <= used());
        used_ -= bytes;
    }

private:
    std::atomic<std::size_t> limit_ = std::numeric_limits<std::ptrdiff_t>::max();
    std::atomic<std::size_t> used_ = 0;
    std::atomic<std::size_t> peak_ = 0;
};

Budget& host_budget();
Budget& gpu_budget();

// Throws the error that names shoal.memory_limit unless that many more bytes would fit. A job that knows
// its need calls this to fail before it does any work.
void require_host_memory(std::size_t bytes);

// Counts memory that was not allocated by a Vector, or throws the same error. Refund it to host_budget().
void charge_host_memory(std::size_t bytes);

// Whoever holds memory that it could do without can give it back before shoal.memory_limit raises an error.
// This much of what host_budget() has given out would come back on demand.
inline std::atomic<std::size_t> reclaimable_bytes = 0;

// A thread that finds too little in host_budget() calls `reclaim`, and then looks once more.
void on_lack_of_host_memory(void (*reclaim)());

inline constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

// Asks for huge pages behind memory that was allocated elsewhere and is about to be filled. A page fault for
// each small page would cost more than the filling.
void prefer_huge_pages(void* memory, std::size_t bytes);

// Allocates memory that counts against the host budget and is aligned to a cache line.
void* allocate_host(std::size_t bytes);
void free_host(void* memory, std::size_t bytes) noexcept;

template <class T>
struct BudgetAllocator {
    using value_type = T;

    BudgetAllocator() = default;
    template <class U>
    BudgetAllocator(const BudgetAllocator<U>& /*other*/) {}

    T* allocate(std::size_t n) { return static_cast<T*>(allocate_host(n * sizeof(T))); }
    void deallocate(T* memory, std::size_t n) noexcept {
        free_host(static_cast<void*>(memory), n * sizeof(T));
    }

    template <class U>
    void construct(U* place) {
        ::new (static_cast<void*>(place)) U;
    }

    bool operator==(const BudgetAllocator&) const = default;
};

// Use this for all that grows with the input. Vector<T>(n) and resize(n) leave trivial elements
// uninitialised, so that the threads that fill the pages are the first to touch them; Vector<T>(n, value)
// fills as usual.
template <class T>
using Vector = std::vector<T, BudgetAllocator<T>>;

}  // namespace shoal
