// When this process creates its CUDA context, and when it gives the context up.
#include "core/gpu_access.hpp"

#include <atomic>
#include <cassert>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "core/background.cuh"
#include "core/context.cuh"
#include "core/gpu.cuh"
#include "core/gpu_slot.hpp"

namespace shoal {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// An idle context is safe from other processes for about as long as a new one takes to create. Without this
// time, busy connections would take the slots from each other between their statements.
constexpr auto time_before_giving_way = 250ms;
constexpr auto idle_check_interval = 50ms;

// This is the id of the card on which the process has a context or is creating one.
constexpr int no_gpu = -1;
std::atomic<int> held_gpu = no_gpu;

// Unlike other failures, this one lasts as long as the process.
class UnsupportedCard : public GpuError {
public:
    using GpuError::GpuError;
};

GpuDescription usable_card(int id) {
    const std::vector<GpuDescription> all = find_gpus();
    if (static_cast<std::size_t>(id) >= all.size()) {
        throw GpuError(sqlstate::system_error,
                       concat("shoal.gpu_id is ", id, ", but the highest GPU id is ", all.size() - 1),
                       "shoal_devices() lists the GPUs.");
    }
    const GpuDescription& card = all[static_cast<std::size_t>(id)];
    if (card.usable) return card;
    throw UnsupportedCard(sqlstate::system_error, concat("cannot use ", card.name, ": ", card.detail),
                          "Build pg_shoal with this compute capability in CUDA_ARCHS, or set shoal.device to "
                          "auto or cpu.");
}

// The slot comes first, so that a backend that gets none does not start CUDA for nothing.
struct OpenGpu {
    explicit OpenGpu(const GpuOptions& options)
        : slot(options.slot_directory, options.max_sessions),
          card(usable_card(options.id)),
          context(options.id) {}

    GpuSlot slot;
    GpuDescription card;
    Context context;
};

std::unique_ptr<OpenGpu> open_gpu(const GpuOptions& options) {
    try {
        return std::make_unique<OpenGpu>(options);
    } catch (...) {
        held_gpu = no_gpu;  // The next job tries again.
        throw;
    }
}

// Keeps the context from one job to the next. A context takes half a gigabyte of the card, so a watcher
// thread destroys it after the idle timeout, or sooner if another process claims its slot. A job holds the
// mutex while it runs.
class Session {
public:
    ~Session() {
        const std::scoped_lock lock(mutex_);
        is_exiting_ = true;
        changed_.notify_one();
    }

    void start_opening(const GpuOptions& options) {
        const std::scoped_lock lock(mutex_);
        open(options);
    }

    int float8_slowdown(Job& job, const GpuOptions& options) {
        const std::scoped_lock lock(mutex_);
        if (!slowdowns_.contains(options.id))
            slowdowns_[options.id] = acquire(job, options).card.float8_slowdown;
        return slowdowns_[options.id];
    }

    void run(Job& job, const GpuOptions& options, int threads, FunctionRef<void(Gpu&)> work) {
        const std::scoped_lock lock(mutex_);
        Context& context = acquire(job, options).context;
        const std::size_t half_the_card = context.properties().totalGlobalMem / 2;
        gpu_budget().set_limit(options.memory_limit != 0 ? options.memory_limit : half_the_card);
        try {
            context.use([&] {
                Gpu gpu(context, Cpu(job, threads));
                work(gpu);
                gpu.wait();
            });
        } catch (...) {
            if (context.sticky_error() != cudaSuccess) {
                sticky_error_ = cudaGetErrorString(context.sticky_error());
                close();
            }
            last_used_ = Clock::now();
            throw;
        }
        last_used_ = Clock::now();
    }

private:
    // Starts to create a context, unless this process can keep the one that it has.
    void open(const GpuOptions& options) {
        if (!sticky_error_.empty()) {
            throw GpuError(sqlstate::system_error,
                           concat("this connection lost the GPU to an earlier fault: ", sticky_error_),
                           "Reconnect to use the GPU again.");
        }
        if (unsupported_.contains(options.id)) throw UnsupportedCard(unsupported_.at(options.id));
        last_used_ = Clock::now();
        idle_timeout_ = options.idle_timeout;

        if (OpenGpu* gpu = ready_gpu(); gpu != nullptr && !gpu->slot.try_resume()) close();
        if (held_gpu == options.id) return;
        close();
        held_gpu = options.id;
        try {
            gpu_.emplace([options] { return open_gpu(options); });
        } catch (...) {
            held_gpu = no_gpu;
            throw;
        }
        changed_.notify_one();
    }

    OpenGpu& acquire(Job& job, const GpuOptions& options) {
        open(options);
        assert(gpu_.has_value());
        if (!gpu_->is_ready()) job.enter("opening the GPU");
        try {
            OpenGpu& gpu = *gpu_->await(job);
            last_used_ = Clock::now();
            return gpu;
        } catch (const UnsupportedCard& error) {
            unsupported_.emplace(options.id, error);
            throw;
        }
    }

    void close() {
        gpu_.reset();
        held_gpu = no_gpu;
    }

    // Returns null unless a context has been created.
    OpenGpu* ready_gpu() const {
        return gpu_ && gpu_->is_ready() && held_gpu != no_gpu ? gpu_->get().get() : nullptr;
    }

    void watch() {
        std::unique_lock lock(mutex_);
        while (!is_exiting_) {
            if (OpenGpu* gpu = ready_gpu(); gpu != nullptr && should_give_up(gpu->slot)) close();
            if (held_gpu == no_gpu) {
                changed_.wait(lock);
            } else {
                changed_.wait_for(lock, idle_check_interval);
            }
        }
    }

    // Also offers the slot to other processes, once it has been idle for long enough.
    bool should_give_up(GpuSlot& slot) const {
        const auto idle_time = Clock::now() - last_used_;
        if (idle_timeout_ > 0ms && idle_time >= idle_timeout_) return true;
        if (idle_time < time_before_giving_way) return false;
        if (!slot.try_resume()) return true;
        slot.mark_idle();
        return false;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    bool is_exiting_ = false;
    std::optional<Background<std::unique_ptr<OpenGpu>>> gpu_;
    Clock::time_point last_used_;
    std::chrono::milliseconds idle_timeout_{0};
    std::string sticky_error_;
    std::map<int, int> slowdowns_;                // The key is the card's id.
    std::map<int, UnsupportedCard> unsupported_;  // The key is the card's id.
    std::jthread watcher_ = start_gpu_thread([this] { watch(); });
};

// The search outlives a job that is stopped while it waits. CUDA looks for cards only once in a process, so a
// failure is kept too.
std::optional<Background<std::vector<GpuDescription>>> cards;

// The session is not a static object, because exit() would destroy that after it has shut CUDA down.
Session* session = nullptr;

Session& current_session() {
    if (session == nullptr) session = new Session;
    return *session;
}

}  // namespace

const std::vector<GpuDescription>& describe_gpus(Job& job) {
    if (!cards) {
        job.enter("starting CUDA");
        cards.emplace(find_gpus);
    }
    return cards->await(job);
}

bool holds_gpu_context(int id) {
    return held_gpu == id;
}

void start_opening_gpu(const GpuOptions& options) {
    try {
        current_session().start_opening(options);
    } catch (const GpuError&) {  // NOLINT(bugprone-empty-catch): with_gpu will meet and report it.
    }
}

int float8_slowdown(Job& job, const GpuOptions& options) {
    return current_session().float8_slowdown(job, options);
}

void with_gpu(Job& job, const GpuOptions& options, int threads, FunctionRef<void(Gpu&)> work) {
    current_session().run(job, options, threads, work);
}

void close_gpu() {
    delete std::exchange(session, nullptr);
    held_gpu = no_gpu;
    cards.reset();
}

}  // namespace shoal
