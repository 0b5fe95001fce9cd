// Reads all rows of a serial plan with parallel workers, in the order in which the plan would return them.
//
// A copy of the plan runs under a Gather, in an executor of its own. So the statement is in parallel mode
// only while the rows are read, and may write before and after.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pg/input/scanning/batch.hpp"

namespace shoal::pg {

// While the result lives, a sequential scan begins at the first page. That of a large table may otherwise
// begin where another one is, and the numbers of clusters would differ from run to run.
[[nodiscard]] inline Override<bool> scans_from_start() {
    return {synchronize_seqscans, false};
}

using TakeRow = FunctionRef<bool(const TupleTableSlot* row)>;

// Passes each row of a started query, deformed, to `take`, until that returns false. `run` is ExecutorRun, or
// standard_ExecutorRun to leave out other extensions' hooks.
void run_query(ExecutorRun_hook_type run, QueryDesc* query, TakeRow take);

// What a reader tells every few hundred rows.
struct ReadProgress {
    std::size_t rows;
    double expected_rows;
    FunctionRef<NullableDatum(std::size_t column)> recent_row;
};

class WorkerReader {
public:
    // Make it when the plan's executor starts. The plan itself is never run, but gets the counts for EXPLAIN.
    explicit WorkerReader(PlanState* plan) : plan_(plan), user_(GetUserId()) {}

    // Returns true if workers can read the plan, and it is large enough to pay for starting them.
    bool pays();

    // Returns nothing if the caller must run the plan after all, as when the rows need more than `memory`.
    // That is safe, since what workers can run changes nothing.
    std::optional<ColumnSet> read(Call& call, std::span<const Packing> packings, std::size_t memory,
                                  FunctionRef<void(const ReadProgress&)> progress);

private:
    struct TableShare {
        int scan;
        double first_page;  // The pages of all tables are counted through.
    };

    int count_workers();
    double share_before(int scan, BlockNumber page) const;

    PlanState* plan_;
    Oid user_;
    std::optional<int> workers_;
    std::vector<TableShare> tables_;
    double pages_ = 0;
};

}  // namespace shoal::pg
