#pragma once

#include <optional>

#include "pg/input/column_set.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace shoal::pg {

// A part of the indexed side may take one of this many shares of the free memory, and so may a batch of the
// streamed side. The rest is for the pairs, and for other nodes.
inline constexpr int shares_for_a_part = 3;
inline constexpr int shares_for_a_batch = 6;

// One child of ShoalJoin, read some rows at a time.
class JoinInput {
public:
    explicit JoinInput(PlanState* child) : child_(child) {}

    // Returns the parameters on which the rows depend.
    const Bitmapset* parameters() const { return child_->plan->allParam; }
    bool has_ended() const { return has_ended_; }
    const ColumnSet& rows() const { return *rows_; }
    std::size_t size() const { return rows_ ? rows_->rows() : 0; }
    // This counts the rows of this pass that came before rows().
    std::size_t earlier_rows() const { return earlier_rows_; }

    // Replaces rows() by the next ones. It stops after the row with which they and the engine's copy of their
    // geometries reach a share of the free memory.
    void read(std::size_t most_rows, int shares);

    // Starts at the first row. If another pass may follow, the rows are recorded for it, because the child
    // could return others the second time.
    void begin_pass(bool may_repeat);
    // Frees all rows, for a child that is rescanned.
    void reset();

private:
    TupleTableSlot* next_row();

    PlanState* child_;
    std::optional<ColumnSet> rows_;
    std::size_t earlier_rows_ = 0;
    bool has_ended_ = false;
    Tuplestorestate* record_ = nullptr;
    TupleTableSlot* recorded_row_ = nullptr;
    bool is_replaying_ = false;
};

}  // namespace shoal::pg
