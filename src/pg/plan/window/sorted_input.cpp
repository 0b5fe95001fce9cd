#include "pg/plan/window/sorted_input.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

#include "pg/input/scanning/plain_scan.hpp"
#include "pg/input/sorting/row_order.hpp"

extern "C" {
#include "executor/executor.h"
#include "utils/datum.h"
}

namespace shoal::pg {
namespace {

// Announces the job whenever the number of rows has doubled.
class Forecaster {
public:
    Forecaster(const Call& call, SortedInput::Forecast forecast) : call_(call), forecast_(forecast) {}

    void update(const ColumnSet& rows, double expected_rows) {
        if (rows.rows() < next_rows_) return;
        next_rows_ = 2 * rows.rows();
        const auto read = static_cast<double>(rows.rows());
        const double expected = std::max(expected_rows, read);
        const std::chrono::duration<double> spent = Clock::now() - start_;
        call_.expect(forecast_(rows, expected), spent.count() * (expected - read) / read);
    }

private:
    using Clock = std::chrono::steady_clock;

    const Call& call_;
    SortedInput::Forecast forecast_;
    Clock::time_point start_ = Clock::now();
    std::size_t next_rows_ = 1024;
};

bool fits(const ColumnSet& rows, std::size_t memory) {
    return rows.bytes() <= memory && rows.rows() <= max_rows / 2;
}

struct TooManyRows : Error {
    TooManyRows() : Error(sqlstate::out_of_memory, "the rows must be spilled") {}
};

}  // namespace

SortedInput::SortedInput(PlanState* child, std::vector<SortKey> keys, std::size_t partition_keys)
    : child_(child),
      description_(ExecGetResultType(child)),
      keys_(std::move(keys)),
      partition_keys_(partition_keys),
      output_copies_(server([&] { return CreateExprContext(child->state)->ecxt_per_tuple_memory; })) {}

void SortedInput::read(const CallSite& site, Forecast forecast) {
    // As under WindowAgg, the work before the first row belongs to the child, and so do any calls that it
    // makes.
    const auto first_child_row = [&] { return server([&] { return next_child_row(); }); };
    const bool is_plain = is_plain_scan(child_);
    const TupleTableSlot* first_row = is_plain ? nullptr : first_child_row();
    Call call(site);
    // The rest is for the engine, and for any other call in the statement.
    const std::size_t memory = host_budget().available() / 2;
    if (is_plain && read_with_threads(call, forecast, memory)) {
        call.note_reader(Reader::threads);
    } else {
        read_with_executor(call, forecast, memory, is_plain ? first_child_row() : first_row);
        call.note_reader(Reader::executor);
    }
    if (columns_) sort(call);
    if (spilled_) next_batch();
    owner_ = CurrentResourceOwner;
    if (columns_ && columns_->bytes() > host_budget().limit() / 16) {
        held_.emplace(columns_->bytes(), [this] {
            if (pins_ == 0 && !spilled_) spill();
        });
    }
    call.end_reading();
}

// This calls the server without a guard.
const TupleTableSlot* SortedInput::next_child_row() {
    TupleTableSlot* slot = ExecProcNode(child_);
    if (TupIsNull(slot)) return nullptr;
    slot_getallattrs(slot);
    return slot;
}

// A plain scan has no side effects, so if its rows do not fit, the executor can read them again.
bool SortedInput::read_with_threads(const Call& call, Forecast forecast, std::size_t memory) {
    Forecaster forecaster(call, forecast);
    try {
        ColumnSet& rows = columns_.emplace(description_, Column::Toast::keep);
        read_plain_scan(child_, rows, [&](std::size_t expected_rows) {
            if (!fits(rows, memory)) throw TooManyRows();
            forecaster.update(rows, static_cast<double>(expected_rows));
        });
        return true;
    } catch (const Error& error) {
        if (!is_out_of_host_memory(error)) throw;
        return false;
    }
}

void SortedInput::read_with_executor(const Call& call, Forecast forecast, std::size_t memory,
                                     const TupleTableSlot* row) {
    ColumnSet& rows = columns_.emplace(description_, Column::Toast::keep);
    Forecaster forecaster(call, forecast);
    const double expected_rows = child_->plan->plan_rows;
    // Returns false when the rows no longer fit. `row` is then the first that was not added.
    const auto add_some_rows = [&] {
        constexpr std::size_t rows_between_checks = 256;
        try {
            rows.reserve(rows.rows() + rows_between_checks,
                         static_cast<std::size_t>(std::min<double>(expected_rows, max_rows)));
            server([&] {
                for (std::size_t i = 0; i < rows_between_checks && row != nullptr;
                     ++i, row = next_child_row())
                    rows.push_back(row);
            });
        } catch (const Error& error) {
            if (!is_out_of_host_memory(error)) throw;
            return false;
        }
        return fits(rows, memory);
    };
    while (row != nullptr && add_some_rows()) forecaster.update(rows, expected_rows);
    if (row == nullptr) return;

    spill_unsorted();
    for (; row != nullptr; row = server([&] { return next_child_row(); }))
        spilled_->add([&](std::size_t column) { return slot_value(row, column); });
}

void SortedInput::sort(const Call& call) {
    ColumnSet& columns = *columns_;
    rows_ = columns.rows();
    try {
        RowOrder order = order_rows(call, columns, keys_, partition_keys_);
        later_starts_ = std::move(order.group_starts);
        if (order.rows.empty()) return;
        // Running out of memory between two columns would leave the rows mixed up.
        require_host_memory(rows_ * Column::bytes_per_row);
        for (std::size_t i = 0; i < columns.width(); ++i) columns[i].permute(call, order.rows);
    } catch (const Error& error) {
        if (!is_out_of_host_memory(error)) throw;
        spill_unsorted();
    }
}

void SortedInput::spill_unsorted() {
    spilled_.emplace(description_, keys_, partition_keys_);
    spilled_->add(*columns_, 0);
    columns_.reset();
    later_starts_ = Vector<Index>();
    has_spilled_ = true;
}

// This may run within another query, whose memory and files would not last.
void SortedInput::spill() {
    const ContextSwitch in_own_query(child_->state->es_query_cxt);
    const std::unique_ptr<ResourceOwnerData, void (*)(ResourceOwner)> restore(
        std::exchange(CurrentResourceOwner, owner_),
        [](ResourceOwner outer) { CurrentResourceOwner = outer; });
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

TypeLayout SortedInput::layout(std::size_t column) const {
    const FormData_pg_attribute* attribute = TupleDescAttr(description_, column);
    return {attribute->attlen, attribute->attbyval};
}

Block SortedInput::block_at(std::span<const std::size_t> columns, std::size_t first, std::size_t end,
                            BlockBuffer& buffer) {
    Block block{first, 0, {}};
    if (columns_) {
        std::size_t bytes_per_row = 1;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const Column& column = (*columns_)[columns[i]];
            bytes_per_row += Column::bytes_per_row + column.detoasted_bytes() / rows_;
            block.arguments.at(i) = column.values().from(first);
        }
        block.size = std::min(end - first, block_bytes() / bytes_per_row + 1);
        return block;
    }
    const TupleTableSlot* slot = nullptr;
    block.size = buffer.fill(first, end, [&](std::size_t row, std::size_t i) {
        if (i == 0) slot = spilled_->row_for_arguments(row - first_spilled_);
        return slot_value(slot, columns[i]);
    });
    for (std::size_t i = 0; i < columns.size(); ++i) block.arguments.at(i) = buffer[i].values();
    return block;
}

}  // namespace shoal::pg
