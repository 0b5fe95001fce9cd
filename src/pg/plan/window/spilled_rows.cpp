#include "pg/plan/window/spilled_rows.hpp"

#include <algorithm>
#include <cassert>

#include "pg/input/block.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {

SpilledRows::SpilledRows(TupleDesc columns, std::span<const SortKey> keys, std::size_t partition_keys)
    : memory_(new_context(CurrentMemoryContext, "pg_shoal spilled rows")), partition_keys_(partition_keys) {
    const ContextSwitch in_own_memory(memory_);
    if (!keys.empty()) sorter_.emplace(columns, keys);
    server([&] {
        TupleDesc stored = sorter_ ? sorter_->description() : CreateTupleDescCopy(columns);
        input_ = MakeSingleTupleTableSlot(stored, &TTSOpsVirtual);
        partition_start_ = MakeSingleTupleTableSlot(stored, &TTSOpsMinimalTuple);
        batch_ = tuplestore_begin_heap(false, false, work_mem);
        output_.slot = MakeSingleTupleTableSlot(stored, &TTSOpsMinimalTuple);
        arguments_.slot = MakeSingleTupleTableSlot(stored, &TTSOpsMinimalTuple);
        arguments_.pointer = tuplestore_alloc_read_pointer(batch_, EXEC_FLAG_REWIND);
        for (std::size_t i = 0; i < partition_keys; ++i) {
            SortSupportData& order = partition_keys_[i];
            order.ssup_cxt = memory_;
            order.ssup_collation = keys[i].collation;
            order.ssup_attno = static_cast<AttrNumber>(keys[i].column + 1);
            PrepareSortSupportFromOrderingOp(keys[i].sort_operator, &order);
        }
    });
}

void SpilledRows::add(FunctionRef<NullableDatum(std::size_t)> value_of) {
    if (sorter_) return sorter_->add(value_of);
    check_row_count(++unsorted_rows_);
    server([&] {
        CHECK_FOR_INTERRUPTS();
        fill_virtual_slot(input_, value_of);
        tuplestore_puttupleslot(batch_, input_);
    });
}

void SpilledRows::add(const ColumnSet& rows, std::size_t first) {
    for (std::size_t row = first; row < rows.rows(); ++row)
        add([&](std::size_t column) { return rows[column].size() > 0 ? rows[column][row] : null_datum; });
}

bool SpilledRows::begins_partition(TupleTableSlot* row) {
    const auto differs = [&](SortSupportData& key) {
        const int i = key.ssup_attno - 1;
        return ApplySortComparator(partition_start_->tts_values[i], partition_start_->tts_isnull[i],
                                   row->tts_values[i], row->tts_isnull[i], &key) != 0;
    };
    return server([&] {
        if (!TTS_EMPTY(partition_start_) && std::ranges::none_of(partition_keys_, differs)) return false;
        slot_getallattrs(ExecCopySlot(partition_start_, row));
        return true;
    });
}

std::size_t SpilledRows::next_batch(Vector<Index>& later_starts) {
    const ContextSwitch in_own_memory(memory_);
    later_starts.clear();
    if (!sorter_) return std::exchange(unsorted_rows_, 0);
    if (!std::exchange(has_begun_, true)) {
        sorter_->sort();
        pending_ = sorter_->next();
    }
    server([&] { tuplestore_clear(batch_); });
    output_.next_row = arguments_.next_row = 0;

    // A batch ends with the partition that brings it to this size, at which one of narrow rows fits work_mem.
    const std::size_t enough_rows = std::min<std::size_t>(block_bytes(), std::size_t{1024} * work_mem) / 128;
    std::size_t rows = 0;
    for (; pending_ != nullptr; pending_ = sorter_->next()) {
        if (begins_partition(pending_) && rows > 0) {
            if (rows >= enough_rows) break;
            later_starts.push_back(rows);
        }
        check_row_count(++rows);
        server([&] { tuplestore_puttupleslot(batch_, pending_); });
    }
    return rows;
}

const TupleTableSlot* SpilledRows::row_for_arguments(std::size_t row) {
    if (row < arguments_.next_row || arguments_.next_row < output_.next_row) {
        server([&] { tuplestore_copy_read_pointer(batch_, output_.pointer, arguments_.pointer); });
        arguments_.next_row = output_.next_row;
    }
    return read(arguments_, row);
}

const TupleTableSlot* SpilledRows::read(Cursor& cursor, std::size_t row) {
    assert(row >= cursor.next_row);
    const ContextSwitch in_own_memory(memory_);
    server([&] {
        tuplestore_select_read_pointer(batch_, cursor.pointer);
        tuplestore_skiptuples(batch_, static_cast<int64>(row - cursor.next_row), true);
        tuplestore_gettupleslot(batch_, true, false, cursor.slot);
        slot_getallattrs(cursor.slot);
    });
    cursor.next_row = row + 1;
    return cursor.slot;
}

void SpilledRows::close() {
    if (sorter_) sorter_->close();
    server([&] {
        tuplestore_end(batch_);
        MemoryContextDelete(memory_);
    });
}

}  // namespace shoal::pg
