#include "core/thread.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <exception>
#include <future>
#include <optional>
#include <system_error>
#include <vector>

#include "core/error.hpp"

namespace shoal {
namespace {

// A new thread inherits the signal mask of the thread that starts it.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

// glibc allocates a thread's exception state at its first use, and ends the process if that fails. The first
// use must therefore not be the throwing of std::bad_alloc.
void allocate_exception_state() {
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
}

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A job's loops follow each other faster than a sleeping thread wakes. So a waiting thread first spins, then
// polls while it lets others have its core, and only then sleeps.
constexpr auto spin_time = 5us;
constexpr auto poll_time = 500us;
constexpr timespec longest_sleep{.tv_sec = 2, .tv_nsec = 0};

// At the system's limit on threads, the pool leaves this many for the engine thread and for new connections.
constexpr int spare_threads = 3;
constexpr auto time_between_failed_starts = 1s;

// An integer that threads can wait on. Unlike std::atomic::wait, it has a timeout and wakes a chosen number.
class alignas(64) Futex {
public:
    std::atomic<int> value = 0;

    // Returns whether holds(value) became true. It gives up after longest_sleep.
    bool wait_until(bool (*holds)(int)) {
        for (const auto start = Clock::now();;) {
            const int seen = value;
            if (holds(seen)) return true;
            const auto waited = Clock::now() - start;
            if (waited > poll_time) {
                if (!sleep_while(seen)) return false;
            } else if (waited > spin_time) {
                std::this_thread::yield();
            }
        }
    }

    int sleepers() const { return sleepers_; }

    void wake(int threads) {
        if (threads > 0 && sleepers_ > 0) syscall(SYS_futex, &value, FUTEX_WAKE_PRIVATE, threads);
    }

private:
    bool sleep_while(int seen) {
        ++sleepers_;
        const bool timed_out =
            syscall(SYS_futex, &value, FUTEX_WAIT_PRIVATE, seen, &longest_sleep) != 0 && errno == ETIMEDOUT;
        --sleepers_;
        return !timed_out;
    }

    std::atomic<int> sleepers_ = 0;
};

// malloc reserves 64 MB of address space for each thread. Under `ulimit -v`, the workers must not take what
// the job itself needs.
bool has_address_space_for(int workers) {
    const std::size_t bytes = static_cast<std::size_t>(workers + 4) * (std::size_t{64} << 20);
    void* probe = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

// The pool is our own because the usual libraries end the process when a thread cannot start, and a backend
// that ends so restarts the whole server. Here no task depends on a worker: workers start when they are first
// wanted, as many as the system allows, and exit when they have been idle for a while.
class ThreadPool {
public:
    void run(int threads, FunctionRef<void(int)> task) noexcept {
        if (is_busy_ || is_busy_.exchange(true)) return task(0);
        const int helpers = threads - 1;
        if (workers_ < helpers && Clock::now() >= next_start_) start_workers(helpers - workers_);

        task_ = &task;
        unfinished_.value = helpers;
        offers_.value = helpers;
        offers_.wake(helpers - (workers_ - offers_.sleepers()));
        task(0);

        unfinished_.value -= std::max(offers_.value.exchange(0), 0);
        while (!unfinished_.wait_until([](int calls) { return calls == 0; })) {
        }
        is_busy_ = false;
    }

private:
    void serve() {
        while (offers_.wait_until([](int offers) { return offers > 0; })) {
            // Workers that race for the last offer take the count below zero, which does no harm.
            const int offer = offers_.value--;
            if (offer <= 0) continue;
            (*task_)(offer);
            if (--unfinished_.value == 0) unfinished_.wake(1);
        }
        --workers_;
    }

    // Only a refusal shows where the system's limit is, so the new threads wait to hear how many may stay.
    void start_workers(int wanted) noexcept {
        std::vector<std::jthread> threads;
        std::optional<std::promise<int>> staying;
        int kept = 0;
        try {
            threads.reserve(std::max(wanted, 0));
            const std::shared_future<int> count = staying.emplace().get_future();
            for (; kept < wanted && has_address_space_for(kept + 1); ++kept) {
                threads.push_back(start_thread([this, count, position = kept] {
                    if (position < count.get()) serve();
                }));
            }
        } catch (const std::exception&) {
            kept = std::max(kept - spare_threads, 0);
        }
        if (kept < wanted) next_start_ = Clock::now() + time_between_failed_starts;
        workers_ += kept;
        if (staying) staying->set_value(kept);
        for (int i = 0; i < kept; ++i) threads[i].detach();
    }

    Futex offers_;      // This counts the calls of the task that no worker has taken yet.
    Futex unfinished_;  // This counts the calls that were offered and have not ended.
    const FunctionRef<void(int)>* task_ = nullptr;
    std::atomic<bool> is_busy_ = false;
    std::atomic<int> workers_ = 0;
    Clock::time_point next_start_;
};

// Workers may still be waiting on the pool while the process exits.
static_assert(std::is_trivially_destructible_v<ThreadPool>);
constinit ThreadPool pool;

}  // namespace

std::jthread start_thread(std::function<void()> body) {
    try {
        const SignalsBlocked blocked;
        return std::jthread([body = std::move(body)] {
            allocate_exception_state();
            body();
        });
    } catch (const std::system_error& error) {
        throw Error(sqlstate::insufficient_resources, concat("could not start a thread: ", error.what()),
                    "Raise the server's limit on processes or on address space.");
    }
}

void run_on_thread_pool(int threads, FunctionRef<void(int)> task) {
    assert(threads >= 1);
    pool.run(threads, task);
}

}  // namespace shoal
