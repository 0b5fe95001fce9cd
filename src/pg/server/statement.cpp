#include "pg/server/statement.hpp"

#include "pg/server/memory_context.hpp"

extern "C" {
#include "access/xact.h"
}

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

Statement& current_statement(FunctionCallInfo fcinfo) {
    const TimestampTz start = GetCurrentStatementStartTimestamp();
    if (latest_is_running && start == latest_start) return latest;
    create_in(fcinfo->flinfo->fn_mcxt, [] { return EndOfStatement{++latest_number}; });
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
