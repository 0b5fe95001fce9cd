#include "pg/plan/window/sorted_input.hpp"

#include <algorithm>

#include "pg/input/sorting/row_order.hpp"
#include "pg/plan/node_state.hpp"
#include "pg/plan/paths.hpp"

namespace shoal::pg {
namespace {

bool fits(const ColumnSet& rows, std::size_t memory) {
    return rows.bytes() <= memory && rows.rows() <= max_rows / 2;
}

}  // namespace

SortedInput::SortedInput(PlanState* child, std::vector<SortKey> keys, std::size_t partition_keys,
                         const List* passed)
    : child_(child),
      description_(ExecGetResultType(child)),
      keys_(std::move(keys)),
      partition_keys_(partition_keys),
      uses_(description_->natts),
      workers_(child),
      output_copies_(server([&] { return CreateExprContext(child->state)->ecxt_per_tuple_memory; })) {
    for (std::size_t i = 0; i < uses_.size(); ++i)
        uses_[i].is_passed = list_member_int(passed, static_cast<int>(i));
}

void SortedInput::add_reader(BlockSource& source, std::span<const int> columns) {
    readers_.push_back(&source);
    for (const int column : columns) {
        if (column != not_from_child) uses_[column].is_argument = true;
    }
    if (columns.front() != not_from_child) uses_[columns.front()].is_data = true;
}

// A value that passes through must stay compressed, or a table that it goes into would compress it
// again. Other arguments, such as models, are mostly a few values that many rows point to.
std::vector<Packing> SortedInput::packings() const {
    std::vector<Packing> packings(uses_.size(), Packing::stored);
    for (std::size_t i = 0; i < uses_.size(); ++i) {
        if (uses_[i].is_argument) packings[i] = Packing::shared;
        if (uses_[i].is_data) packings[i] = uses_[i].is_passed ? Packing::fetched : Packing::expanded;
    }
    return packings;
}

void SortedInput::read(const CallSite& site, Forecast forecast) {
    // As under WindowAgg, the work before the first row belongs to the child, and so do any calls that it
    // makes.
    const auto first_child_row = [&] { return server([&] { return next_deformed_row(child_); }); };
    const auto from_start = scans_from_start();
    const bool has_workers = workers_.pays();
    const TupleTableSlot* first_row = has_workers ? nullptr : first_child_row();
    Call call(site);
    // The rest is for the engine, and for any other call in the statement.
    const std::size_t memory = host_budget().available() / 2;
    Forecaster forecaster(call, description_, std::span(keys_).first(partition_keys_), forecast);
    if (has_workers) {
        columns_ = workers_.read(call, packings(), memory,
                                 [&](const ReadProgress& progress) { forecaster.update(progress); });
    }
    if (!columns_) {
        read_with_executor(forecaster, memory, has_workers ? first_child_row() : first_row);
        call.note_reader(Reader::executor);
    }
    if (columns_) sort(call);
    if (spilled_) next_batch();
    owner_ = CurrentResourceOwner;
    if (columns_ && columns_->bytes() > host_budget().limit() / 16) {
        held_.emplace(columns_->bytes(), [this] {
            if (!is_pinned_ && !spilled_) spill();
        });
    }
    call.end_reading();
}

void SortedInput::read_with_executor(Forecaster& forecaster, std::size_t memory, const TupleTableSlot* row) {
    ColumnSet& rows = columns_.emplace(description_, Column::Toast::keep);
    const double expected_rows = child_->plan->plan_rows;
    // If this throws, `row` is the first that was not added.
    const auto add_some_rows = [&] {
        constexpr std::size_t rows_between_checks = 256;
        rows.reserve(rows.rows() + rows_between_checks, expected_rows);
        server([&] {
            for (std::size_t i = 0; i < rows_between_checks && row != nullptr;
                 ++i, row = next_deformed_row(child_))
                rows.push_back(row);
        });
    };
    while (row != nullptr && fits_in_memory(add_some_rows) && fits(rows, memory))
        forecaster.update(
            {rows.rows(), expected_rows, [&](std::size_t i) { return rows[i][rows.rows() - 1]; }});
    if (row == nullptr) return;

    spill_unsorted();
    for (; row != nullptr; row = server([&] { return next_deformed_row(child_); }))
        spilled_->add([&](std::size_t column) { return slot_value(row, column); });
}

void SortedInput::sort(const Call& call) {
    ColumnSet& columns = *columns_;
    rows_ = columns.rows();
    SortedRows order;
    const auto find_order = [&] {
        order = order_rows(call, columns, keys_, partition_keys_);
        // Running out of memory between two columns would leave the rows mixed up.
        if (!order.rows.empty()) require_host_memory(rows_ * Column::bytes_per_row);
    };
    if (!fits_in_memory(find_order)) return spill_unsorted();
    later_starts_ = std::move(order.group_starts);
    for (std::size_t i = 0; i < columns.width(); ++i) {
        if (!uses_[i].is_passed && !uses_[i].is_argument) {
            columns[i] = Column(layout(i));
        } else if (!order.rows.empty()) {
            columns[i].permute(call, order.rows);
        }
    }
}

void SortedInput::spill_unsorted() {
    spilled_.emplace(description_, keys_, partition_keys_);
    spilled_->add(*columns_, 0);
    columns_.reset();
    has_spilled_ = true;
}

// This may run within another query, whose memory and files would not last.
void SortedInput::spill() {
    const ContextSwitch in_own_query(child_->state->es_query_cxt);
    const Override as_own_query(CurrentResourceOwner, owner_);
    spilled_.emplace(description_, std::span<const SortKey>(), 0);
    first_spilled_ = std::max<std::size_t>(output_end_, 1) - 1;
    spilled_->add(*columns_, first_spilled_);
    Vector<Index> no_starts;
    spilled_->next_batch(no_starts);
    if (output_end_ > 0) output_slot_ = spilled_->row_for_output(0);
    for (BlockSource* reader : readers_) reader->release();
    columns_.reset();
    held_.reset();
    has_spilled_ = true;
}

// The nodes above keep pointers into the current row, also while they make the call that spills it.
NullableDatum SortedInput::copy_for_output(const Column& values) const {
    const NullableDatum value = values[output_end_ - 1];
    if (value.isnull) return value;
    const ContextSwitch for_the_row(output_copies_);
    return not_null(server([&] { return datumCopy(value.value, false, values.layout().length); }));
}

void SortedInput::next_batch() {
    rows_ = spilled_ && !columns_ ? spilled_->next_batch(later_starts_) : 0;
    if (rows_ == 0) clear();
}

void SortedInput::clear() {
    held_.reset();
    if (spilled_) spilled_->close();
    spilled_.reset();
    columns_.reset();
    later_starts_ = Vector<Index>();
    rows_ = output_end_ = first_spilled_ = 0;
}

std::size_t SortedInput::partition_of(std::size_t row) const {
    return std::ranges::upper_bound(later_starts_, row) - later_starts_.begin();
}

Block SortedInput::with_columns(Block block, std::size_t end, std::span<const int> columns) const {
    std::size_t bytes_per_row = 1;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i] == not_from_child) continue;
        const Column& column = (*columns_)[columns[i]];
        // A function copies its data, but reads a model that many rows share only once.
        const bool is_copied = uses_[columns[i]].is_data || column.values().may_need_detoasting();
        bytes_per_row += Column::bytes_per_row + (is_copied ? column.detoasted_bytes() / rows_ : 0);
        block.arguments.at(i) = column.values().from(block.first);
    }
    block.size = std::min(end - block.first, block_bytes() / bytes_per_row + 1);
    return block;
}

}  // namespace shoal::pg
