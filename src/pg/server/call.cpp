#include "pg/server/call.hpp"

#include <algorithm>
#include <map>

#include "pg/server/engine_thread.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

Statement latest;
std::uint64_t latest_number = 0;
TimestampTz latest_start = 0;
bool latest_is_running = false;

// The statements of one procedure or one query string share a start time, but each has its own memory.
struct EndOfStatement {
    std::uint64_t number;

    ~EndOfStatement() {
        if (number == latest_number) latest_is_running = false;
    }
};

// A longer job is better served by all threads or by the GPU.
constexpr double max_seconds_side_by_side = 0.02;

// Handing a short job to another thread gains nothing if it gets no further ones, and it loses the cache.
bool suits_backend_thread(const Cost& cost, int threads) {
    return is_too_small_for_threads(cost) || (threads == 1 && cost.cpu_seconds <= max_seconds_side_by_side);
}

const std::string& enlist(Statement& statement, Oid function) {
    const auto known = std::ranges::find(statement.functions, function, &Statement::Function::oid);
    if (known != statement.functions.end()) return known->name;
    return statement.functions.emplace_back(function, server([&] { return get_func_name(function); })).name;
}

// A repeated cause is not logged again, because on a machine without a GPU every large job has the same one.
void log_fallback(const std::string& reason) {
    static std::string logged;
    if (reason == logged) return;
    logged = reason;
    report(LOG, concat("pg_shoal is using the CPU: ", reason));
}

// A function may run once for each of a million partitions. A NOTICE with a count cannot be raised for each
// of them, and one for the first alone would hide the rest. So these are summed by call site and topic.
using CountKey = std::pair<const FmgrInfo*, std::string_view>;

std::map<CountKey, std::size_t> later_counts;

// The server destroys this with the query's memory, both when the query ends and when it is aborted.
struct ReportAtEnd {
    CountKey key;

    ~ReportAtEnd() {
        const std::size_t count = later_counts[key];
        later_counts.erase(key);
        if (count == 0 || !IsTransactionState()) return;
        // A NOTICE ends with a check for interrupts, and an error must not jump out of a destructor.
        HOLD_INTERRUPTS();
        ereport(NOTICE, errmsg_internal("%.*s in later calls or partitions: %zu",
                                        static_cast<int>(key.second.size()), key.second.data(), count));
        RESUME_INTERRUPTS();
    }
};

}  // namespace

void Usage::add_run(const Placement& where, Duration time) {
    compute_time += time;
    peak_bytes = std::max(peak_bytes, host_budget().peak());
    peak_gpu_bytes = std::max(peak_gpu_bytes, gpu_budget().peak());
    if (!where.gpu_failed && (placement.gpu_failed || time <= placement_time)) return;
    placement = where;
    placement_time = time;
}

Statement& current_statement(MemoryContext query) {
    const TimestampTz start = GetCurrentStatementStartTimestamp();
    if (latest_is_running && start == latest_start) return latest;
    create_in(query, [] { return EndOfStatement{++latest_number}; });
    latest = {};
    latest_start = start;
    latest_is_running = true;
    host_budget().reset_peak();
    gpu_budget().reset_peak();
    return latest;
}

const Statement& latest_statement() {
    return latest;
}

Call::Call(const CallSite& site, int processes)
    : site_(site),
      name_(enlist(current_statement(site.context()), site.function()->fn_oid)),
      processes_(processes),
      reading_since_(Clock::now()) {
    apply_memory_limit();
}

Statement& Call::statement() const {
    require_backend();
    Statement& statement = current_statement(site_.context());
    enlist(statement, site_.function()->fn_oid);
    return statement;
}

void Call::update_usage(FunctionRef<void(Usage&)> update) const {
    update(statement().usage);
    if (site_.usage() != nullptr) update(*site_.usage());
}

void Call::count_rows(std::size_t rows) {
    update_usage([&](Usage& usage) { usage.rows += rows; });
}

void Call::note_reader(Reader reader) {
    update_usage([&](Usage& usage) {
        (reader == Reader::workers ? usage.was_read_by_workers : usage.was_read_by_executor) = true;
    });
}

void Call::end_reading() {
    const auto now = Clock::now();
    update_usage([&](Usage& usage) { usage.read_time += now - reading_since_; });
    reading_since_ = now;
}

void Call::expect(const Cost& cost, double reading_seconds) const {
    const DeviceOptions options = device_options(processes_);
    if (!should_open_gpu_early(options, cost, reading_seconds)) return;
    run_on_engine_thread(name_.c_str(), [&](Job& /*job*/) { open_gpu_early(options.gpu); });
}

void Call::run_job(bool is_small, FunctionRef<void(Job&)> work) const {
    if (!is_small || !try_on_backend_thread(work)) run_on_engine_thread(name_.c_str(), work);
}

void Call::run_cpu_work(double seconds, FunctionRef<void(Cpu&)> body) const {
    if (own_thread_ != nullptr) return body(*own_thread_);
    const Cost cost{.cpu_seconds = seconds};
    const int threads = is_too_small_for_threads(cost) ? 1 : device_options(processes_).threads;
    run_job(suits_backend_thread(cost, threads), [&](Job& job) {
        Cpu cpu(job, threads);
        body(cpu);
    });
}

void Call::for_items(std::size_t n, double seconds_per_item, DoItems body) const {
    const auto on_backend = [&](std::size_t begin, std::size_t end) {
        for_each_on_backend(begin, end, [&](std::size_t item) { body(item, item + 1); });
    };
    const double seconds = seconds_per_item * static_cast<double>(n);
    if (own_thread_ != nullptr) {
        std::size_t next = 0;
        return body(next, n);
    }
    if (is_too_small_for_threads({.cpu_seconds = seconds})) return on_backend(0, n);

    const auto grain = static_cast<std::size_t>(seconds_per::range / seconds_per_item) + 1;
    Vector<std::size_t> next_of_range(divide_up(n, grain));
    for (std::size_t range = 0; range < next_of_range.size(); ++range) next_of_range[range] = range * grain;
    run_on_cpu(seconds, [&](Cpu& cpu) {
        cpu.job().enter("reading rows");
        cpu.for_ranges(n, grain, [&](std::size_t begin, std::size_t end) {
            std::size_t next = next_of_range[begin / grain];
            next_of_range[begin / grain] = attempt_without_server([&] { body(next, end); }) ? end : next;
        });
    });
    for (std::size_t range = 0; range < next_of_range.size(); ++range) {
        const std::size_t end = std::min(n, (range + 1) * grain);
        if (next_of_range[range] < end) on_backend(next_of_range[range], end);
    }
}

void Call::time_run(FunctionRef<Placement()> run) {
    end_reading();
    const Placement placement = run();
    const auto end = Clock::now();
    if (placement.gpu_failed) log_fallback(placement.reason);
    update_usage([&](Usage& usage) { usage.add_run(placement, end - reading_since_); });
    reading_since_ = end;
}

void Call::run_work(const Cost& cost, const Work& work) {
    if (own_thread_ != nullptr) {
        if (cost.cpu_seconds > max_seconds_side_by_side) throw NeedsBackend();
        return work.on_cpu(*own_thread_);
    }
    const DeviceOptions options = device_options(processes_);
    time_run([&] {
        Placement placement;
        // CUDA must not start on the backend's thread, because its own threads would then take signals.
        run_job(options.choice == DeviceChoice::cpu
                    ? suits_backend_thread(cost, options.threads)
                    : options.choice == DeviceChoice::automatic && is_too_small_for_threads(cost),
                [&](Job& job) { placement = dispatch(job, options, cost, work); });
        return placement;
    });
}

bool Call::can_run_side_by_side() const {
    const DeviceOptions options = device_options(processes_);
    return own_thread_ == nullptr && options.choice != DeviceChoice::gpu && options.threads > 1;
}

void Call::run_side_by_side(std::size_t n, FunctionRef<void(Call&, std::size_t)> job) {
    const DeviceOptions options = device_options(processes_);
    const auto attempt_all = [&](Job& whole) {
        whole.enter("solving small partitions");
        const auto attempt_one = [&](std::size_t i) {
            Job own_job(whole.stop_token());
            Cpu own_thread(own_job, 1);
            Call own(*this, own_thread);
            attempt_without_server([&] { job(own, i); });
        };
        Cpu(whole, options.threads).for_each(n, attempt_one, 1);
    };
    time_run([&] {
        run_on_engine_thread(name_.c_str(), attempt_all);
        return Placement{.reason =
                             options.choice == DeviceChoice::cpu ? "shoal.device is cpu" : "faster on CPU"};
    });
}

void Call::notice_once(std::string_view topic, const std::string& message, const std::string& hint) {
    // The backend waits while jobs run side by side, so they may read the statement.
    const auto& raised = (own_thread_ != nullptr ? latest_statement() : statement()).notice_topics;
    if (std::ranges::find(raised, topic) != raised.end()) return;
    statement().notice_topics.emplace_back(topic);
    report(NOTICE, message, hint);
}

void Call::notice_count(const char* topic, std::size_t count, const std::string& message,
                        const std::string& hint) {
    require_backend();
    const CountKey key(site_.function(), topic);
    if (const auto known = later_counts.find(key); known != later_counts.end()) {
        known->second += count;
        return;
    }
    create_in(site_.context(), [&] { return ReportAtEnd{key}; });
    later_counts.emplace(key, 0);
    report(NOTICE, message, hint);
}

}  // namespace shoal::pg
