#include "pg/server/statement.hpp"

#include <algorithm>

#include "pg/server/memory_context.hpp"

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

}  // namespace shoal::pg
