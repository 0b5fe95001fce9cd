#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "core/dispatch.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// What the calls of one statement add up to.
struct Statement {
    using Duration = std::chrono::steady_clock::duration;

    struct Function {
        Oid oid;
        std::string name;
    };

    std::vector<Function> functions;
    // That of a run that lost its GPU, if any did, else that of the longest run.
    Placement placement{.reason = "nothing to compute"};
    Duration placement_time = Duration::min();
    std::size_t rows = 0;
    Duration read_time{};
    Duration compute_time{};
    std::vector<std::string> notice_topics;
};

// The statement that this call is part of, begun afresh if the last call's has ended.
Statement& current_statement(FunctionCallInfo fcinfo);

// The session's latest statement that made a Call. It has no functions if none has.
const Statement& latest_statement();

}  // namespace shoal::pg
