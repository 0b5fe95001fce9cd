#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "pg/input/block.hpp"
#include "pg/input/column.hpp"
#include "pg/plan/window/forecaster.hpp"
#include "pg/plan/window/spilled_rows.hpp"
#include "pg/server/held_memory.hpp"
#include "pg/server/memory_context.hpp"

extern "C" {
#include "utils/resowner.h"
}

namespace shoal::pg {

// The rows of ShoalWindow's child in window order, in batches of whole partitions. Rows count from the
// batch's first. While all rows fit in memory they are one batch, and otherwise they are spilled. They
// are also spilled, and keep their numbers, when anything else needs the memory while they are not pinned.
class SortedInput {
public:
    // The first `partition_keys` keys make partitions. Only the columns that `passed` lists can be output.
    SortedInput(PlanState* child, std::vector<SortKey> keys, std::size_t partition_keys, const List* passed);

    // Announces the columns of a function's arguments, of which the first holds its data. The source's block
    // is released when the rows spill.
    void add_reader(BlockSource& source, std::span<const int> columns);

    // Reads all rows of the child, and moves to the first batch.
    void read(const CallSite& site, Forecast forecast);
    // Moves to the next batch, which has no rows after the last.
    void next_batch();
    void clear();

    bool is_in_memory() const { return columns_.has_value(); }
    // The rows must be in memory, and pinned.
    const ColumnSet& columns() const { return *columns_; }
    // Returns true if any reading has spilled.
    bool has_spilled() const { return has_spilled_; }
    // Frees the memory, and keeps the rows from that of output() on in a file.
    void spill();
    // The rows stay in memory while the result lives.
    [[nodiscard]] Override<bool> pin() { return {is_pinned_, true}; }

    std::size_t rows() const { return rows_; }
    std::size_t partitions() const { return later_starts_.size() + 1; }
    std::size_t partition_of(std::size_t row) const;
    // The partition after the last starts at rows().
    std::size_t partition_start(std::size_t partition) const {
        return partition == 0 ? 0 : partition < partitions() ? later_starts_[partition - 1] : rows_;
    }
    std::size_t partition_size(std::size_t partition) const {
        return partition_start(partition + 1) - partition_start(partition);
    }
    std::span<const Index> later_starts() const { return later_starts_; }

    TypeLayout layout(std::size_t column) const { return TypeLayout::of(description_, column); }
    // Returns the block with the given columns as its arguments, and with as many rows before `end` as a
    // function should read at once. The rows must be in memory.
    Block with_columns(Block block, std::size_t end, std::span<const int> columns) const;
    // Returns a row that is not in memory. It lasts until the next call.
    const TupleTableSlot* spilled_row(std::size_t row) {
        return spilled_->row_for_arguments(row - first_spilled_);
    }

    // Makes a row the one that output() reads. Rows must come in ascending order.
    void move_output_to(std::size_t row) {
        output_end_ = row + 1;
        if (!columns_) output_slot_ = spilled_->row_for_output(row - first_spilled_);
        reset_if_used(output_copies_);
    }
    NullableDatum output(std::size_t column) const {
        if (!columns_) return slot_value(output_slot_, column);
        const Column& values = (*columns_)[column];
        return held_ && !values.layout().by_value ? copy_for_output(values) : values[output_end_ - 1];
    }

private:
    struct Use {
        bool is_passed = false;
        bool is_argument = false;
        bool is_data = false;
    };

    std::vector<Packing> packings() const;
    void read_with_executor(Forecaster& forecaster, std::size_t memory, const TupleTableSlot* row);
    void sort(const Call& call);
    void spill_unsorted();
    NullableDatum copy_for_output(const Column& values) const;

    PlanState* child_;
    TupleDesc description_;
    std::vector<SortKey> keys_;
    std::size_t partition_keys_;
    std::vector<Use> uses_;  // A column that has none is only a key.
    WorkerReader workers_;

    std::optional<ColumnSet> columns_;
    std::optional<SpilledRows> spilled_;
    std::size_t first_spilled_ = 0;  // The first of spilled_'s rows has this number.
    std::optional<HeldMemory> held_;
    bool has_spilled_ = false;
    bool is_pinned_ = false;
    std::vector<BlockSource*> readers_;
    ResourceOwner owner_ = nullptr;  // It lasts as long as the rows do.
    MemoryContext output_copies_;
    std::size_t rows_ = 0;
    Vector<Index> later_starts_;  // Each partition but the first has its first row here.
    std::size_t output_end_ = 0;  // The row of output() is the one before this.
    const TupleTableSlot* output_slot_ = nullptr;
};

}  // namespace shoal::pg
