#include "pg/server/engine_thread.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <exception>
#include <optional>
#include <system_error>
#include <thread>

#include "core/machine.hpp"
#include "core/thread.hpp"
#include "pg/server/guard.hpp"
#include "pg/server/held_memory.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "libpq/libpq-be.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/wait_event.h"
}

namespace shoal::pg {
namespace {

using Clock = std::chrono::steady_clock;

class EngineThread {
public:
    // Throws an Error if the system has no thread or file descriptor to spare.
    EngineThread(Job& job, FunctionRef<void(Job&)> work) : job_(job), ended_(eventfd(0, EFD_CLOEXEC)) {
        if (!ended_.is_open()) {
            const std::string cause = std::generic_category().message(errno);
            throw Error(sqlstate::insufficient_resources, concat("could not start a thread: ", cause));
        }
        thread_ = start_thread([this, work] { run(work); });
    }
    EngineThread(const EngineThread&) = delete;
    EngineThread& operator=(const EngineThread&) = delete;
    ~EngineThread() { stop(); }

    // Returns true if the work has ended. It may return before the timeout, and throws an interrupt's error.
    bool wait(std::chrono::milliseconds timeout) {
        return server([&] {
            CHECK_FOR_INTERRUPTS();
            constexpr int wanted = WL_LATCH_SET | WL_SOCKET_READABLE | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH;
            const int events =
                WaitLatchOrSocket(MyLatch, wanted, ended_.descriptor(), timeout.count(), PG_WAIT_EXTENSION);
            ResetLatch(MyLatch);
            return (events & WL_SOCKET_READABLE) != 0;
        });
    }

    void stop() noexcept {
        job_.request_stop();
        if (thread_.joinable()) thread_.join();
    }

    void finish() {
        thread_.join();
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    void run(FunctionRef<void(Job&)> work) noexcept {
        try {
            work(job_);
        } catch (...) {
            failure_ = std::current_exception();
        }
        eventfd_write(ended_.descriptor(), 1);
    }

    Job& job_;
    File ended_;
    std::exception_ptr failure_;
    std::jthread thread_;
};

// A FATAL exit unwinds nothing. Exit callbacks run in reverse order, so this one precedes the abort that
// frees the memory that the thread reads.
class StopOnFatalExit {
public:
    explicit StopOnFatalExit(EngineThread& thread) : thread_(PointerGetDatum(&thread)) {
        server([&] { before_shmem_exit(stop, thread_); });
    }
    StopOnFatalExit(const StopOnFatalExit&) = delete;
    StopOnFatalExit& operator=(const StopOnFatalExit&) = delete;
    ~StopOnFatalExit() { cancel_before_shmem_exit(stop, thread_); }

private:
    static void stop(int /*code*/, Datum thread) {
        reinterpret_cast<EngineThread*>(DatumGetPointer(thread))->stop();
    }

    Datum thread_;
};

// The client of a terminated backend waits for the end of its connection, and closing the GPU can take long.
// It is safe to hang up first, because the transaction and its locks are already gone.
void hang_up_and_close_gpu(int exit_code, Datum /*unused*/) {
    if (exit_code != 0 && MyProcPort != nullptr) shutdown(MyProcPort->sock, SHUT_WR);
    close_gpu();
}

// This cannot be done in _PG_init, because a backend forgets the callbacks of a postmaster that preloaded us.
void close_gpu_on_exit() {
    static bool is_registered = false;
    if (is_registered) return;
    server([] { on_proc_exit(hang_up_and_close_gpu, 0); });
    is_registered = true;
}

void report_phases(const char* name, Job& job) {
    if (!message_level_is_interesting(DEBUG1)) return;
    std::string text = concat(name, " took");
    for (const auto& [phase, time] : job.phase_times()) {
        text += concat(" [", phase, ": ", static_cast<double>(time / std::chrono::microseconds(10)) / 100,
                       " ms]");
    }
    report(DEBUG1, text);
}

}  // namespace

bool try_on_backend_thread(FunctionRef<void(Job&)> work) {
    check_for_interrupts();
    try {
        Job job(StopToken{&InterruptPending});
        work(job);
        return true;
    } catch (const Stopped&) {
        check_for_interrupts();
        return false;
    }
}

void run_on_engine_thread(const char* name, FunctionRef<void(Job&)> work) {
    using namespace std::chrono_literals;
    close_gpu_on_exit();
    Job job;
    const MemoryRequests requests(job);
    std::optional<EngineThread> thread;
    try {
        thread.emplace(job, work);
    } catch (const Error&) {
        if (try_on_backend_thread(work)) return;
        throw;
    }
    const StopOnFatalExit on_fatal_exit(*thread);
    const auto interval = progress_interval();
    for (auto reported = Clock::now(); !thread->wait(interval > 0ms ? interval : 1h);) {
        MemoryRequests::serve();
        if (interval == 0ms || Clock::now() - reported < interval) continue;
        report(NOTICE, concat(name, ": ", job.phase(), ", ", job.percent_done(), "% done"));
        reported = Clock::now();
    }
    thread->finish();
    report_phases(name, job);
}

}  // namespace shoal::pg
