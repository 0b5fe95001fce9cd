#pragma once

#include <optional>

#include "pg/input/scanning/worker_reader.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace shoal::pg {

// A part of the indexed side may take one of this many shares of the free memory, and so may a batch of the
// streamed side. The rest is for the pairs, and for other nodes.
inline constexpr int shares_for_a_part = 3;
inline constexpr int shares_for_a_batch = 6;

// Workers read a whole side only if its rows take at most one of this many shares. The engine needs up to
// eight times as much again.
inline constexpr int shares_for_workers = 9 * shares_for_a_part;

// One child of ShoalJoin, read some rows at a time, or all at once by workers.
class JoinInput {
public:
    JoinInput(PlanState* child, bool may_use_workers) : child_(child) {
        if (may_use_workers) workers_.emplace(child);
    }

    // Returns the parameters on which the rows depend.
    const Bitmapset* parameters() const { return child_->plan->allParam; }
    bool has_ended() const { return has_ended_; }
    const ColumnSet& rows() const { return *rows_; }
    std::size_t size() const { return rows_ ? rows_->rows() : 0; }
    // This counts the rows of this pass that came before rows().
    std::size_t earlier_rows() const { return earlier_rows_; }

    // Replaces rows() by the next ones. It stops after the row with which they and the engine's copy of their
    // geometries reach a share of the free memory.
    void read(Call& call, std::size_t most_rows, int shares);

    // Starts at the first row. If another pass may follow, the rows are recorded for it, because the child
    // could return others the second time.
    void begin_pass(bool may_repeat);
    // Frees all rows, for a child that is rescanned.
    void reset();

private:
    TupleTableSlot* next_row();
    bool read_with_workers(Call& call);

    PlanState* child_;
    std::optional<WorkerReader> workers_;
    std::optional<ColumnSet> rows_;
    std::size_t earlier_rows_ = 0;
    bool has_ended_ = false;
    Tuplestorestate* record_ = nullptr;
    TupleTableSlot* recorded_row_ = nullptr;
    bool is_replaying_ = false;
};

}  // namespace shoal::pg
