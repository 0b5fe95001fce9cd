// What a running engine and the backend that waits for it share: a stop flag and the progress.
#pragma once

#include <algorithm>
#include <atomic>
#include <cassert>
#include <chrono>
#include <cstddef>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/portable.hpp"

namespace shoal {

// A loop body or kernel that can spend long on one item polls this token, and returns early when it is set.
// The loop then throws Stopped, so the output that was left unwritten is never read.
struct StopToken {
    const volatile int* flag;

    SHOAL_HD bool requested() const {
#ifdef __CUDA_ARCH__
        return *flag != 0;
#else
        return __atomic_load_n(flag, __ATOMIC_RELAXED) != 0;
#endif
    }
};

class Job {
public:
    using Clock = std::chrono::steady_clock;
    struct PhaseTime {
        const char* phase;
        Clock::duration time;
    };

    Job() : phase_start_(Clock::now()) {}
    // Makes a job that is stopped by another's flag, such as one that a signal handler sets. Its phases are
    // not timed.
    explicit Job(StopToken stop) : stop_(stop) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;

    void request_stop() { __atomic_store_n(&own_flag_, 1, __ATOMIC_RELAXED); }
    StopToken stop_token() const { return stop_; }
    void check_stop() const {
        if (stop_.requested()) throw Stopped();
    }

    // Calls body(begin, end) on this thread for blocks that cover [0, n), and checks the flag before each.
    // The items must be cheap.
    template <class Body>
    void for_blocks(std::size_t n, Body body) const {
        constexpr std::size_t block = 4096;
        for (std::size_t begin = 0; begin < n; begin += block) {
            check_stop();
            body(begin, std::min(n, begin + block));
        }
    }

    // Names what the engine does next, with a literal such as "finding core rows". If the phase has
    // several rounds, call this for each. Within a round, the running loop reports the progress. Only the
    // thread that runs the job may call this, and never a body of one of its parallel loops.
    void enter(const char* phase, std::size_t round = 0, std::size_t rounds = 1) {
        check_stop();
        if (is_timed()) time_phase();
        phase_.store(phase, relaxed);
        round_start_.store(static_cast<double>(round) / static_cast<double>(rounds), relaxed);
        round_share_.store(1 / static_cast<double>(rounds), relaxed);
        loop_share_.store(0, relaxed);
    }
    void report_loop(std::size_t done, std::size_t total) {
        assert(done <= total);
        loop_share_.store(static_cast<double>(done) / static_cast<double>(total), relaxed);
    }

    const char* phase() const { return phase_; }
    int percent_done() const { return static_cast<int>(100 * (round_start_ + round_share_ * loop_share_)); }

    // Returns the time spent in each phase. Call it when the work has ended.
    const std::vector<PhaseTime>& phase_times() {
        time_phase();
        return phase_times_;
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    bool is_timed() const { return stop_.flag == &own_flag_; }
    void time_phase() {
        const auto now = Clock::now();
        const auto time = now - std::exchange(phase_start_, now);
        const auto earlier = std::ranges::find(phase_times_, std::string_view(phase()), &PhaseTime::phase);
        if (earlier == phase_times_.end()) {
            phase_times_.push_back({phase(), time});
        } else {
            earlier->time += time;
        }
    }

    int own_flag_ = 0;
    StopToken stop_{&own_flag_};
    std::atomic<const char*> phase_ = "starting";
    std::atomic<double> round_start_ = 0;
    std::atomic<double> round_share_ = 1;
    std::atomic<double> loop_share_ = 0;
    Clock::time_point phase_start_;
    std::vector<PhaseTime> phase_times_;
};

}  // namespace shoal
