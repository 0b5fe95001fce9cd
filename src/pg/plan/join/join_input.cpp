#include "pg/plan/join/join_input.hpp"

#include "pg/plan/join/planner.hpp"
#include "pg/server/memory_context.hpp"

extern "C" {
#include "executor/executor.h"
}

namespace shoal::pg {
namespace {

std::size_t bytes_with_engine(const ColumnSet& rows) {
    return rows.bytes() + join::index_bytes(rows.rows(), rows[geometry_column].detoasted_bytes());
}

}  // namespace

// This calls the server without a guard.
TupleTableSlot* JoinInput::next_row() {
    if (is_replaying_) {
        CHECK_FOR_INTERRUPTS();
        return tuplestore_gettupleslot(record_, true, false, recorded_row_) ? recorded_row_ : nullptr;
    }
    TupleTableSlot* slot = ExecProcNode(child_);
    if (TupIsNull(slot)) return nullptr;
    if (record_ != nullptr) tuplestore_puttupleslot(record_, slot);
    return slot;
}

bool JoinInput::read_with_workers(Call& call) {
    if (!workers_ || rows_ || record_ != nullptr || !workers_->pays()) return false;
    const std::size_t available = host_budget().available();
    const std::vector packings(ExecGetResultType(child_)->natts, Packing::stored);
    rows_ = workers_->read(call, packings, available / shares_for_workers, [](const ReadProgress&) {});
    // Toasted geometries can be far larger than the rows that hold them.
    if (rows_ && bytes_with_engine(*rows_) > available / shares_for_a_part) rows_.reset();
    return has_ended_ = rows_.has_value();
}

void JoinInput::read(Call& call, std::size_t most_rows, int shares) {
    if (read_with_workers(call)) return;
    call.note_reader(Reader::executor);
    earlier_rows_ += size();
    ColumnSet& rows = rows_.emplace(ExecGetResultType(child_), Column::Toast::keep);
    const std::size_t most_bytes = host_budget().available() / shares;
    const auto expected_rows = static_cast<std::size_t>(std::min<double>(child_->plan->plan_rows, most_rows));
    const ContextSwitch for_the_query(child_->state->es_query_cxt);
    server([&] {
        do {
            TupleTableSlot* slot = next_row();
            has_ended_ = slot == nullptr;
            if (has_ended_) return;
            slot_getallattrs(slot);
            rows.reserve(rows.rows() + 1, expected_rows);
            rows.push_back(slot);
        } while (rows.rows() < most_rows && bytes_with_engine(rows) < most_bytes);
    });
}

void JoinInput::begin_pass(bool may_repeat) {
    rows_.reset();
    earlier_rows_ = 0;
    has_ended_ = false;
    is_replaying_ = record_ != nullptr;
    const ContextSwitch for_the_query(child_->state->es_query_cxt);
    server([&] {
        if (is_replaying_) return tuplestore_rescan(record_);
        if (!may_repeat) return;
        record_ = tuplestore_begin_heap(false, false, work_mem);
        if (recorded_row_ == nullptr)
            recorded_row_ =
                ExecInitExtraTupleSlot(child_->state, ExecGetResultType(child_), &TTSOpsMinimalTuple);
    });
}

void JoinInput::reset() {
    if (record_ != nullptr) {
        server([&] {
            ExecClearTuple(recorded_row_);
            tuplestore_end(std::exchange(record_, nullptr));
        });
    }
    begin_pass(false);
}

}  // namespace shoal::pg
