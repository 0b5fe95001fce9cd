// Runs ShoalBatch: it reads some rows of its child, solves them together, and returns them with the results.
#include <deque>
#include <optional>

#include "pg/plan/batch/planner.hpp"
#include "pg/plan/node_call.hpp"

namespace shoal::pg {
namespace {

// Batches start small, because a client may want only the first rows.
constexpr std::size_t batch_growth = 32;
constexpr std::size_t max_batch_rows = 1 << 20;

std::size_t row_limit_of(const CustomScanState* node) {
    const int limit = intVal(lsecond(castNode(CustomScan, node->ss.ps.plan)->custom_private));
    return limit > 0 ? limit : std::numeric_limits<std::size_t>::max();
}

// An aggregate cannot be called, so this only names it. The child checks the privileges.
FmgrInfo* describe(Aggref* aggregate) {
    auto* info = server([] { return palloc0_object(FmgrInfo); });
    info->fn_oid = aggregate->aggfnoid;
    info->fn_mcxt = CurrentMemoryContext;
    info->fn_expr = node_cast(aggregate);
    return info;
}

// One call or aggregate of the select list.
class BatchedCall : public NodeCall {
public:
    BatchedCall(CustomScanState* node, int number, FuncExpr* call, Usage& usage)
        : NodeCall(node, number,
                   {CallSite(prepare_call(call->funcid, node_cast(call)), &usage), 0, call->args},
                   Registered<BatchedFunction>::planned(call->funcid).make) {}

    BatchedCall(CustomScanState* node, int number, Aggref* call, const BatchedAggregate& aggregate,
                Usage& usage)
        : NodeCall(node, number, {CallSite(describe(call), &usage), 0, NIL}, aggregate.make),
          keep_(aggregate.keep) {}

    // Makes a row of the child point to a copy of its group, if it has one.
    void keep_group(const TupleTableSlot* row, MemoryContext context) const {
        if (keep_ == nullptr || row->tts_isnull[columns()[0]]) return;
        Datum& group = row->tts_values[columns()[0]];
        group = keep_(group, context);
    }

    void begin_batch() {
        open({}, 0);
        has_failed_ = false;
    }

    // If a batch fails, its rows go to the plain function. So an error has that function's words, and is
    // raised only when its row is reached.
    NullableDatum value(const ColumnSet& batch, std::size_t row) {
        if (row == solved_end() && !has_failed_) {
            try {
                solve(batch, row);
            } catch (const Error&) {
                has_failed_ = true;
            }
        }
        return has_failed_ ? call_plainly([&](int column) { return batch[column][row]; }) : values()[row];
    }

    NullableDatum call_plainly(FunctionRef<NullableDatum(int column)> value_of) {
        if (keep_ != nullptr) {
            NullableDatum group = value_of(columns()[0]);
            solve({0, 1, {Values::constant(group, TypeLayout::of(INTERNALOID))}});
            return values()[0];
        }
        const Block::Arguments& fixed = constants();
        LOCAL_FCINFO(fcinfo, Block::max_arguments);
        const Oid collation = castNode(FuncExpr, site().function()->fn_expr)->inputcollid;
        InitFunctionCallInfoData(*fcinfo, site().function(), static_cast<short>(columns().size()), collation,
                                 nullptr, nullptr);
        for (std::size_t i = 0; i < columns().size(); ++i) {
            fcinfo->args[i] = columns()[i] == not_from_child ? fixed[i][0] : value_of(columns()[i]);
            if (fcinfo->args[i].isnull) return null_datum;
        }
        const Datum result = server([&] { return FunctionCallInvoke(fcinfo); });
        return {result, fcinfo->isnull};
    }

private:
    void solve(const ColumnSet& batch, std::size_t first) {
        Block block{first, batch.rows() - first, constants()};
        for (std::size_t i = 0; i < columns().size(); ++i) {
            if (columns()[i] != not_from_child)
                block.arguments.at(i) = batch[columns()[i]].values().from(first);
        }
        solve(block);
    }

    void solve(const Block& block) {
        open({}, block.first);
        Call call(site());
        const ScratchContext scratch;
        Rows rows(block);
        open(function().solve(call, rows), block.first);
        // An aggregate has counted the rows of its groups.
        if (keep_ == nullptr) call.count_rows(solved_end() - block.first);
    }

    decltype(BatchedAggregate::keep) keep_ = nullptr;
    bool has_failed_ = false;
};

class BatchScan {
public:
    BatchScan(CustomScanState* node, int /*flags*/)
        : node_(node),
          row_limit_(row_limit_of(node)),
          groups_(new_context(node->ss.ps.state->es_query_cxt, "pg_shoal groups")) {
        const auto* plan = castNode(CustomScan, node->ss.ps.plan);
        passed_columns_ = list_length(plan->custom_scan_tlist) - list_length(plan->custom_exprs);
        for (int i = 0; i < list_length(plan->custom_exprs); ++i) {
            Expr* call = list_nth_node(TargetEntry, plan->custom_scan_tlist, passed_columns_ + i)->expr;
            if (IsA(call, FuncExpr)) {
                calls_.emplace_back(node, i, castNode(FuncExpr, call), usage_);
                continue;
            }
            Aggref* aggregate = castNode(Aggref, call);
            const Oid transition = server([&] { return transition_function_of(aggregate); });
            calls_.emplace_back(node, i, aggregate, Registered<BatchedAggregate>::planned(transition),
                                usage_);
        }
    }

    void explain(List* /*ancestors*/, ExplainState* output) const {
        List* names = NIL;
        for (const BatchedCall& call : calls_)
            names = lappend(names, get_func_name(call.site().function()->fn_oid));
        ExplainPropertyList("Functions", names, output);
        explain_usage(usage_, output);
    }

    bool fetch() {
        if (!has_batch_row() && single_ == nullptr) read();
        const ContextSwitch for_the_row(node_->ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
        if (has_batch_row()) {
            const std::size_t row = next_row_++;
            fill_virtual_slot(node_->ss.ss_ScanTupleSlot, [&](int i) {
                return i < passed_columns_ ? (*batch_)[i][row]
                                           : calls_[i - passed_columns_].value(*batch_, row);
            });
            return true;
        }
        if (single_ == nullptr) return false;
        free_batch();
        const auto value_of = [row = std::exchange(single_, nullptr)](int i) { return slot_value(row, i); };
        fill_virtual_slot(node_->ss.ss_ScanTupleSlot, [&](int i) {
            return i < passed_columns_ ? value_of(i) : calls_[i - passed_columns_].call_plainly(value_of);
        });
        return true;
    }

    void rescan() {
        release();
        rescan_child(node_);
    }

    void release() {
        free_batch();
        reset_if_used(groups_);
        single_ = nullptr;
        rows_read_ = 0;
        has_ended_ = false;
        for (BatchedCall& call : calls_) call.forget_constants();
    }

private:
    bool has_batch_row() const { return batch_ && next_row_ < batch_->rows(); }

    void free_batch() {
        for (BatchedCall& call : calls_) call.begin_batch();
        batch_.reset();
        next_row_ = 0;
    }

    const TupleTableSlot* next_child_row() {
        const TupleTableSlot* row =
            has_ended_ ? nullptr : server([&] { return next_deformed_row(child_of(node_)); });
        has_ended_ = row == nullptr;
        rows_read_ += has_ended_ ? 0 : 1;
        return row;
    }

    [[gnu::noinline]] void read() {
        free_batch();
        reset_if_used(groups_);
        if (rows_read_ > 0 && rows_read_ < row_limit_) return read_batch();
        single_ = next_child_row();
    }

    void read_batch() {
        if (has_ended_) return;
        Call call(calls_.front().site());
        const std::size_t most_rows =
            std::min({rows_read_ * batch_growth, row_limit_ - rows_read_, max_batch_rows});
        const std::size_t most_bytes = block_bytes();
        const std::size_t most_used = host_budget().used() + 2 * most_bytes;
        ColumnSet& batch = batch_.emplace(ExecGetResultType(child_of(node_)), Column::Toast::keep);
        while (batch.rows() < most_rows && batch.bytes() <= most_bytes && host_budget().used() <= most_used &&
               (single_ = next_child_row()) != nullptr) {
            try {
                for (const BatchedCall& one : calls_) one.keep_group(single_, groups_);
                batch.push_back(single_);
            } catch (const Error&) {
                break;
            }
            single_ = nullptr;
        }
        call.note_reader(Reader::executor);
        call.end_reading();
    }

    CustomScanState* node_;
    std::size_t row_limit_;
    MemoryContext groups_;  // This holds the groups of the batch, and perhaps those of `single_`.
    int passed_columns_ = 0;
    Usage usage_;
    std::deque<BatchedCall> calls_;

    std::optional<ColumnSet> batch_;
    std::size_t next_row_ = 0;
    // This row of the child comes after the batch, and goes to the plain function. It is the first of all,
    // one past a LIMIT, or one for whose copy there was no memory.
    const TupleTableSlot* single_ = nullptr;
    std::size_t rows_read_ = 0;
    bool has_ended_ = false;
};

}  // namespace

const CustomScanMethods batch_scan_methods{"ShoalBatch", NodeState<BatchScan>::create};

}  // namespace shoal::pg
