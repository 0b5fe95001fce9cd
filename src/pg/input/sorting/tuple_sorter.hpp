#pragma once

#include <span>

#include "pg/input/sorting/row_order.hpp"

namespace shoal::pg {

// The server's sort, which keeps to work_mem and spills to files. It is made stable by a further column that
// holds the position at which each row was added. It lives in the memory context that is current when it is
// made, and the server frees it if the statement fails.
class TupleSorter {
public:
    TupleSorter(TupleDesc columns, std::span<const SortKey> keys);

    // Describes the given columns and then the position.
    TupleDesc description() const { return input_->tts_tupleDescriptor; }

    void add(FunctionRef<NullableDatum(std::size_t column)> value_of);
    void sort();
    // Returns a deformed row that lasts until the next call, or null after the last.
    TupleTableSlot* next();
    std::size_t position_of(const TupleTableSlot* row) const {
        return DatumGetInt64(row->tts_values[width_]);
    }

    // Removes the files.
    void close();

private:
    int width_;
    int64 added_ = 0;
    TupleTableSlot* input_ = nullptr;
    TupleTableSlot* output_ = nullptr;
    Tuplesortstate* state_ = nullptr;
};

}  // namespace shoal::pg
