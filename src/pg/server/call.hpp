#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/dispatch.hpp"
#include "pg/server/guard.hpp"
#include "pg/server/statement.hpp"

namespace shoal::pg {

// One piece of work for an SQL function: a row, a batch, a partition or a table. Make it before reading the
// input; it applies shoal.memory_limit and accounts for the work in shoal_last_run().
class Call {
public:
    explicit Call(FunctionCallInfo fcinfo);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    FunctionCallInfo fcinfo() const { return fcinfo_; }
    // The SQL function's.
    const std::string& name() const { return name_; }
    // Another function of the extension, qualified and quoted for a query.
    std::string sibling(const char* function) const;

    void count_rows(std::size_t rows);

    // A forecast of the job and of the reading still before it, so that the GPU can open meanwhile.
    void expect(const Cost& cost, double reading_seconds) const;

    // Returns body(device), for a Cpu& or a Gpu& as shoal.device and the cost decide. The body may run on
    // another thread, so it must not call the server; and more than once, so it must not consume its input.
    // The time since the last run counts as reading.
    template <class Body>
    auto run(const Cost& cost, const Body& body) {
        std::optional<std::invoke_result_t<Body, Cpu&>> result;
        as_work([&](auto& device) { result.emplace(body(device)); },
                [&](const Work& work) { run_work(cost, work); });
        return std::move(result).value();
    }

    // Threads for reading or answering, such as parsing rows, under the same two rules. `seconds` is a
    // forecast for one thread.
    void run_on_cpu(double seconds, FunctionRef<void(Cpu&)> body) const;

    // Raises a NOTICE unless the statement has had one on this topic.
    void notice_once(std::string_view topic, const std::string& message, const std::string& hint = {});

    // Reports a count, such as that of skipped rows. The first call from this place in the query raises
    // `message` at once. The counts of later calls and partitions are summed, and reported under `topic` when
    // the query ends. `topic` is a literal, such as "rows skipped".
    void notice_count(const char* topic, std::size_t count, const std::string& message);

private:
    using Clock = std::chrono::steady_clock;

    // Looked up at each use, because reading rows may run other statements that make calls of their own.
    Statement& statement() const;
    void run_work(const Cost& cost, const Work& work);
    void run_job(bool is_small, FunctionRef<void(Job&)> work) const;

    FunctionCallInfo fcinfo_;
    std::string name_;
    Clock::time_point reading_since_ = Clock::now();
};

}  // namespace shoal::pg
