#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pg/input/column.hpp"
#include "pg/input/sorting/tuple_sorter.hpp"

namespace shoal::pg {

// The rows of a window that are too many for shoal.memory_limit. As under WindowAgg, the server sorts and
// stores them within work_mem. They come back in batches of whole partitions.
class SpilledRows {
public:
    SpilledRows(TupleDesc columns, std::span<const SortKey> keys, std::size_t partition_keys);

    void add(FunctionRef<NullableDatum(std::size_t column)> value_of);
    // Adds the rows from `first` on. A column that has been emptied gives NULLs.
    void add(const ColumnSet& rows, std::size_t first);

    // Moves on to the next batch and returns its number of rows, which is 0 after the last. `later_starts`
    // gets the first row of each of its partitions but the first.
    std::size_t next_batch(Vector<Index>& later_starts);

    // Each of these two returns a deformed row of the batch, which lasts until its next call. Rows for output
    // must be asked for in ascending order. Rows for arguments may be read again from the next row for output
    // on.
    const TupleTableSlot* row_for_output(std::size_t row) { return read(output_, row); }
    const TupleTableSlot* row_for_arguments(std::size_t row);

    // Removes the files and frees the memory. After an error, the server does that.
    void close();

private:
    struct Cursor {
        int pointer = 0;
        std::size_t next_row = 0;
        TupleTableSlot* slot = nullptr;
    };

    bool begins_partition(TupleTableSlot* row);
    const TupleTableSlot* read(Cursor& cursor, std::size_t row);

    MemoryContext memory_;
    std::optional<TupleSorter> sorter_;  // A window without keys has none.
    std::vector<SortSupportData> partition_keys_;
    bool has_begun_ = false;
    std::size_t unsorted_rows_ = 0;
    TupleTableSlot* pending_ = nullptr;          // This is the sorter's first row that is in no batch yet.
    TupleTableSlot* partition_start_ = nullptr;  // This is a copy of the current partition's first row.
    TupleTableSlot* input_ = nullptr;
    Tuplestorestate* batch_ = nullptr;
    Cursor output_;
    Cursor arguments_;
};

}  // namespace shoal::pg
