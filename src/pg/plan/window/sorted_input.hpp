#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pg/input/block.hpp"
#include "pg/input/column_set.hpp"
#include "pg/plan/window/spilled_rows.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace shoal::pg {

// The rows of ShoalWindow's child in window order, in batches of whole partitions. Rows count from the
// batch's first. While all rows fit in memory they are one batch, and otherwise they are spilled.
class SortedInput {
public:
    // Estimates the work from the rows that have been read so far, and from how many there will probably be.
    using Forecast = FunctionRef<Cost(const ColumnSet& rows, double expected_rows)>;

    // The first `partition_keys` keys make partitions.
    SortedInput(PlanState* child, std::vector<SortKey> keys, std::size_t partition_keys);

    // Reads all rows of the child, and moves to the first batch.
    void read(const CallSite& site, Forecast forecast);
    // Moves to the next batch, which has no rows after the last.
    void next_batch();
    void clear();

    bool is_in_memory() const { return columns_.has_value(); }
    // Frees the memory by spilling the rows from the partition of `row` on. Returns that row's new number.
    std::size_t spill_from(std::size_t row);

    std::size_t rows() const { return rows_; }
    bool has_partition_keys() const { return partition_keys_ > 0; }
    std::size_t partitions() const { return later_starts_.size() + 1; }
    std::size_t partition_of(std::size_t row) const;
    // The partition after the last starts at rows().
    std::size_t partition_start(std::size_t partition) const {
        return partition == 0 ? 0 : partition < partitions() ? later_starts_[partition - 1] : rows_;
    }
    std::span<const Index> later_starts() const { return later_starts_; }

    TypeLayout layout(std::size_t column) const;
    // Returns a block whose argument i is the column columns[i]. Spilled rows are copied to the buffer, which
    // must have those columns' layouts.
    Block block_at(std::span<const std::size_t> columns, std::size_t first, std::size_t end,
                   BlockBuffer& buffer);

    // Makes a row the one that output() reads. Rows must come in ascending order.
    void move_output_to(std::size_t row) {
        output_row_ = row;
        if (!columns_) output_slot_ = spilled_->row_for_output(row);
    }
    NullableDatum output(std::size_t column) const {
        return columns_ ? (*columns_)[column][output_row_] : slot_value(output_slot_, column);
    }

private:
    bool read_with_threads(const Call& call, Forecast forecast, std::size_t memory);
    void read_with_executor(const Call& call, Forecast forecast, std::size_t memory,
                            const TupleTableSlot* row);
    const TupleTableSlot* next_child_row();
    void sort(const Call& call);
    void spill_rows(std::size_t first);

    PlanState* child_;
    TupleDesc description_;
    std::vector<SortKey> keys_;
    std::size_t partition_keys_;

    std::optional<ColumnSet> columns_;
    std::optional<SpilledRows> spilled_;
    std::size_t rows_ = 0;
    Vector<Index> later_starts_;  // Each partition but the first has its first row here.
    std::size_t output_row_ = 0;
    const TupleTableSlot* output_slot_ = nullptr;
};

// Returns true for the error of shoal.memory_limit, which spilling may cure.
inline bool is_out_of_host_memory(const Error& error) {
    return error.state == sqlstate::out_of_memory && dynamic_cast<const GpuError*>(&error) == nullptr;
}

}  // namespace shoal::pg
