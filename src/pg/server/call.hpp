#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/algorithms.hpp"
#include "core/dispatch.hpp"
#include "pg/server/call_site.hpp"
#include "pg/server/postgres.hpp"
#include "pg/server/timings.hpp"

namespace shoal::pg {

// What calls have used, summed over a statement or over a plan node.
struct Usage {
    using Duration = std::chrono::steady_clock::duration;

    static double milliseconds(Duration time) {
        return std::chrono::duration<double, std::milli>(time).count();
    }

    void add_run(const Placement& where, Duration time);

    // This is that of a run that lost its GPU if any did, and otherwise that of the longest run.
    Placement placement{.reason = "nothing to compute"};
    Duration placement_time = Duration::min();
    std::size_t rows = 0;
    Duration read_time{};
    Duration compute_time{};
    std::size_t peak_bytes = 0;
    std::size_t peak_gpu_bytes = 0;
    bool was_read_by_workers = false;
    bool was_read_by_executor = false;

    bool has_read() const { return was_read_by_workers || was_read_by_executor; }
};

struct Statement {
    struct Function {
        Oid oid;
        std::string name;
    };

    std::vector<Function> functions;
    Usage usage;
    std::vector<std::string> notice_topics;
};

// Returns the statement whose query has this memory context. It begins afresh if the previous one has ended.
Statement& current_statement(MemoryContext query);

// Returns the session's latest statement that made a Call. It has no functions if there was none.
const Statement& latest_statement();

enum class Reader : std::uint8_t { workers, executor };

// One piece of work for an SQL function: a row, a batch, a partition or a table. Make it before reading the
// input, because it applies shoal.memory_limit and accounts for the work in shoal_last_run().
class Call {
public:
    // If several processes do such work at once, they share shoal.threads.
    explicit Call(const CallSite& site, int processes = 1);
    explicit Call(FunctionCallInfo fcinfo) : Call(CallSite(fcinfo->flinfo)) {}
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    const CallSite& site() const { return site_; }
    // Returns the SQL function's name.
    const std::string& name() const { return name_; }

    void count_rows(std::size_t rows);
    void note_reader(Reader reader);
    // Counts the time since the last run as reading. Each run does this by itself.
    void end_reading();

    // Announces a job and the reading that is still before it, so that the GPU can open meanwhile.
    void expect(const Cost& cost, double reading_seconds) const;

    // Returns body(device), for a Cpu& or a Gpu& as shoal.device and the cost decide. The body may run on
    // another thread, so it must not call the server. It may run twice, so it must not consume its input.
    template <class Body>
    auto run(const Cost& cost, const Body& body) {
        std::optional<std::invoke_result_t<Body, Cpu&>> result;
        as_work([&](auto& device) { result.emplace(body(device)); },
                [&](const Work& work) { run_work(cost, work); });
        return std::move(result).value();
    }

    // Solves an engine's request in that way.
    template <class Request>
    auto run(const Request& request) {
        return run(estimate(request), [&](auto& device) { return solve(device, request); });
    }

    // Gives threads to other work, such as parsing rows, under the rules of run(). `seconds` is an estimate
    // for one thread.
    template <class Body>
    auto run_on_cpu(double seconds, const Body& body) const {
        return result_of<Cpu&>(body, [&](const auto& work) { run_cpu_work(seconds, work); });
    }

    // Does the same for work that takes that long for each of n items.
    template <class Body>
    auto run_on_cpu(std::size_t n, double seconds_per_item, const Body& body) const {
        return run_on_cpu(seconds_per_item * static_cast<double>(n), body);
    }

    // Returns value_of(0) to value_of(n - 1), which are made in that way.
    template <class ValueOf>
    auto tabulate(std::size_t n, double seconds_per_item, const ValueOf& value_of) const {
        return run_on_cpu(n, seconds_per_item,
                          [&](Cpu& cpu) { return shoal::tabulate<decltype(value_of(n))>(cpu, n, value_of); });
    }

    // Solves a request that has no GPU path in that way. shoal_last_run() does not count it as a run.
    template <class Request>
    auto run_on_cpu(const Request& request) const {
        return run_on_cpu(estimate(request).cpu_seconds, [&](Cpu& cpu) { return solve(cpu, request); });
    }

    // Does the items from `next` up to `end`. If it throws, `next` is the item that failed.
    using DoItems = FunctionRef<void(std::size_t& next, std::size_t end)>;

    // Does items 0 to n - 1, in threads if that pays. An item that throws there, as one that needs the server
    // does, is done again on the backend. So the body may call the server, and the error that is reported is
    // that of the first bad item. What the server allocates for an item is freed after it.
    void for_items(std::size_t n, double seconds_per_item, DoItems body) const;

    // Attempts n small, independent jobs at once. Each gets one thread and a Call of its own, and no server.
    // A job that throws, needs the server or turns out to be large is abandoned, and the caller must do it
    // again.
    void run_side_by_side(std::size_t n, FunctionRef<void(Call&, std::size_t)> job);
    bool can_run_side_by_side() const;

    // Raises a NOTICE unless the statement has had one on this topic.
    void notice_once(std::string_view topic, const std::string& message, const std::string& hint = {});

    // Reports a count, such as that of skipped rows. The first call from this place in the query raises
    // `message` at once. The counts of later calls and partitions are summed, and reported under `topic` when
    // the query ends. `topic` is a literal, such as "rows skipped".
    void notice_count(const char* topic, std::size_t count, const std::string& message,
                      const std::string& hint = {});

private:
    using Clock = std::chrono::steady_clock;

    Call(const Call& parent, Cpu& own_thread)
        : site_(parent.site_), name_(parent.name_), own_thread_(&own_thread) {}

    // This is looked up at each use, because reading rows may run other statements that make calls of their
    // own.
    Statement& statement() const;
    void update_usage(FunctionRef<void(Usage&)> update) const;
    void run_work(const Cost& cost, const Work& work);
    void run_cpu_work(double seconds, FunctionRef<void(Cpu&)> body) const;
    void run_job(bool is_small, FunctionRef<void(Job&)> work) const;
    void time_run(FunctionRef<Placement()> run);

    CallSite site_;
    std::string name_;
    int processes_ = 1;
    Cpu* own_thread_ = nullptr;  // It is set for a job that runs side by side with others.
    Clock::time_point reading_since_;
};

}  // namespace shoal::pg
