#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "core/dispatch.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// What calls have used, summed over a statement or over a plan node.
struct Usage {
    using Duration = std::chrono::steady_clock::duration;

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

}  // namespace shoal::pg
