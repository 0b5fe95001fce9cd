// Runs ShoalBatch: it reads some rows of its child, solves them together, and returns them with the results.
#include <deque>
#include <optional>

#include "pg/input/column.hpp"
#include "pg/plan/batch/planner.hpp"
#include "pg/plan/node_state.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

// Batches start small, because a client may want only the first rows.
constexpr std::size_t batch_growth = 32;
constexpr std::size_t max_batch_rows = 1 << 20;

void* field_of(const CustomScanState* node, BatchPlanField field) {
    return list_nth(castNode(CustomScan, node->ss.ps.plan)->custom_private, static_cast<int>(field));
}

std::size_t row_limit_of(const CustomScanState* node) {
    const int limit = intVal(field_of(node, BatchPlanField::row_limit));
    return limit > 0 ? limit : std::numeric_limits<std::size_t>::max();
}

// One call of the select list.
class BatchedCall {
public:
    struct Argument {
        int position;
        ExprState* constant;  // It is null for a column.
        NullableDatum value{};
    };

    BatchedCall(FuncExpr* call, std::vector<Argument> arguments, Usage& usage)
        : site_{CallSite(prepare_call(call->funcid, node_cast(call)), &usage), 0, call->args},
          make_(Registered<BatchedFunction>::planned(call->funcid).make),
          arguments_(std::move(arguments)),
          reader_(ResultType::of(site_)) {}

    const CallSite& site() const { return site_; }

    void evaluate_constants(ExprContext* context) {
        for (Argument& argument : arguments_) {
            NullableDatum& value = argument.value;
            if (argument.constant != nullptr)
                server([&] {
                    value.value = ExecEvalExprSwitchContext(argument.constant, context, &value.isnull);
                });
        }
    }

    void begin_batch() {
        reader_.close();
        solved_end_ = 0;
        has_failed_ = false;
    }

    // If a batch fails, its rows go to the plain function. So an error has that function's words, and is
    // raised only when its row is reached.
    NullableDatum value(const ColumnSet& batch, std::size_t row) {
        if (row == solved_end_ && !has_failed_) {
            try {
                solve(batch, row);
            } catch (const Error&) {
                has_failed_ = true;
            }
        }
        return has_failed_ ? call_plainly([&](int column) { return batch[column][row]; }) : reader_[row];
    }

    NullableDatum call_plainly(FunctionRef<NullableDatum(int column)> value_of) const {
        LOCAL_FCINFO(fcinfo, Block::max_arguments);
        const Oid collation = castNode(FuncExpr, site_.function()->fn_expr)->inputcollid;
        InitFunctionCallInfoData(*fcinfo, site_.function(), static_cast<short>(arguments_.size()), collation,
                                 nullptr, nullptr);
        for (std::size_t i = 0; i < arguments_.size(); ++i) {
            fcinfo->args[i] =
                arguments_[i].constant != nullptr ? arguments_[i].value : value_of(arguments_[i].position);
            if (fcinfo->args[i].isnull) return null_datum;
        }
        const Datum result = server([&] { return FunctionCallInvoke(fcinfo); });
        return {result, fcinfo->isnull};
    }

private:
    void solve(const ColumnSet& batch, std::size_t first) {
        reader_.close();
        if (!function_) {
            const ContextSwitch for_the_query(site_.context());
            function_ = make_(site_);
        }
        Call call(site_);
        const ScratchContext scratch;
        std::vector<Argument> flattened = arguments_;
        Block block{first, batch.rows() - first, {}};
        for (int i = 0; i < std::ssize(flattened); ++i) {
            block.arguments.at(i) =
                flattened[i].constant != nullptr
                    ? Values::constant(flattened[i].value, TypeLayout::of(site_.argument_type(i)))
                    : batch[flattened[i].position].values().from(first);
        }
        Rows rows(block);
        WindowResult result = function_->solve(call, rows);
        call.count_rows(result.rows);
        reader_.open(std::move(result.values), first, result.rows);
        solved_end_ = first + result.rows;
    }

    WindowSite site_;
    MakeWindowFunction make_;
    std::unique_ptr<WindowFunction> function_;
    std::vector<Argument> arguments_;
    ColumnReader reader_;
    std::size_t solved_end_ = 0;
    bool has_failed_ = false;
};

class BatchScan {
public:
    explicit BatchScan(CustomScanState* node)
        : node_(node),
          row_limit_(row_limit_of(node)),
          constants_(server([&] { return CreateExprContext(node->ss.ps.state); })) {
        const auto* plan = castNode(CustomScan, node->ss.ps.plan);
        const auto* positions = static_cast<List*>(field_of(node, BatchPlanField::argument_positions));
        passed_columns_ = list_length(plan->custom_scan_tlist) - list_length(positions);
        int next_constant = 0;
        for (const List* own : members<List>(positions)) {
            std::vector<BatchedCall::Argument> arguments;
            for (const int position : integers(own)) {
                auto* constant = position == not_from_child
                                     ? static_cast<Expr*>(list_nth(plan->custom_exprs, next_constant++))
                                     : nullptr;
                arguments.push_back({position, server([&] { return ExecInitExpr(constant, &node->ss.ps); })});
            }
            const auto* target =
                list_nth_node(TargetEntry, plan->custom_scan_tlist, passed_columns_ + calls_.size());
            calls_.emplace_back(castNode(FuncExpr, target->expr), std::move(arguments), usage_);
        }
    }

    const Usage& usage() const { return usage_; }
    const std::deque<BatchedCall>& calls() const { return calls_; }

    // Fills the scan slot with the next row, and returns false if there is none.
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

    void reset() {
        free_batch();
        single_ = nullptr;
        rows_read_ = 0;
        has_ended_ = false;
        ResetExprContext(constants_);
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
        if (rows_read_ > 0 && rows_read_ < row_limit_) return read_batch();
        single_ = next_child_row();
        if (single_ == nullptr || rows_read_ > 1) return;
        for (BatchedCall& call : calls_) call.evaluate_constants(constants_);
    }

    void read_batch() {
        if (has_ended_) return;
        Call call(calls_.front().site());
        const std::size_t most_rows =
            std::min({rows_read_ * batch_growth, row_limit_ - rows_read_, max_batch_rows});
        const std::size_t most_bytes = block_bytes();
        ColumnSet& batch = batch_.emplace(ExecGetResultType(child_of(node_)), Column::Toast::keep);
        while (batch.rows() < most_rows && batch.bytes() <= most_bytes &&
               (single_ = next_child_row()) != nullptr) {
            try {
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
    ExprContext* constants_;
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

using State = NodeState<BatchScan>;

void begin(CustomScanState* node, EState* executor, int flags) {
    begin_children(node, executor, flags);
    State::of(node) = entry([&] {
        replace_windows_by_calls(node);
        return &create_in(executor->es_query_cxt, [&] { return BatchScan(node); });
    });
}

void end(CustomScanState* node) {
    entry([&] { State::of(node)->reset(); });
    ExecEndNode(child_of(node));
}

void rescan(CustomScanState* node) {
    entry([&] { State::of(node)->reset(); });
    rescan_child(node);
}

void explain(CustomScanState* node, List* /*ancestors*/, ExplainState* output) {
    List* names = NIL;
    for (const BatchedCall& call : State::of(node)->calls())
        names = lappend(names, get_func_name(call.site().function()->fn_oid));
    ExplainPropertyList("Functions", names, output);
    entry([&] { explain_usage(State::of(node)->usage(), output); });
}

constexpr CustomExecMethods exec_methods =
    node_methods("ShoalBatch", begin, State::next_row, end, rescan, explain);

}  // namespace

const CustomScanMethods batch_scan_methods{"ShoalBatch",
                                           [](CustomScan* /*plan*/) { return State::create(exec_methods); }};

}  // namespace shoal::pg
