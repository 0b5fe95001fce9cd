// Runs ShoalTable.
#include <optional>

#include "pg/plan/node_state.hpp"
#include "pg/plan/table/planner.hpp"
#include "pg/plan/table_function.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

std::uint32_t used_columns(const CustomScan* plan) {
    std::uint32_t columns = 0;
    for (const TargetEntry* column : members<TargetEntry>(plan->custom_scan_tlist))
        columns |= field_bit(castNode(Var, column->expr)->varattno - 1);
    return columns;
}

class TableScan {
public:
    TableScan(CustomScanState* node, int flags)
        : node_(node->ss),
          plan_(castNode(CustomScan, node->ss.ps.plan)),
          call_(linitial_node(FuncExpr, plan_->custom_private)),
          site_(prepare_call(call_->funcid, node_cast(call_)), &usage_, used_columns(plan_)),
          function_(Registered<TableVariant>::planned(call_->funcid)),
          arguments_(server([&] { return ExecInitExprList(plan_->custom_exprs, &node_.ps); })),
          parameters_(server([&] { return pull_paramids(node_cast<Expr>(plan_->custom_exprs)); })),
          may_go_backward_((flags & EXEC_FLAG_BACKWARD) != 0) {
        for (const TargetEntry* column : members<TargetEntry>(plan_->custom_scan_tlist)) {
            columns_.push_back(castNode(Var, column->expr)->varattno - 1);
            readers_.emplace_back(ResultType::of(castNode(Var, column->expr)->vartype));
        }
    }

    void explain(List* /*ancestors*/, ExplainState* output) const {
        ExplainPropertyText("Function", get_func_name(call_->funcid), output);
        explain_usage(usage_, output);
    }

    bool fetch() {
        const bool is_forward = ScanDirectionIsForward(node_.ps.state->es_direction);
        if (!result_) solve();
        if (store_ != nullptr) return fetch_stored(is_forward);
        if (is_forward ? position_ <= result_->rows : position_ > 0) position_ += is_forward ? 1 : -1;
        if (position_ == 0 || position_ > result_->rows) return false;
        fill_virtual_slot(node_.ss_ScanTupleSlot, [&](int i) { return readers_[i][position_ - 1]; });
        return true;
    }

    void pass_rows(TakeRun take) {
        if (store_ != nullptr || result_->rows - position_ < min_run_rows) return;
        take({position_, result_->rows,
              [&](int i, std::size_t first, std::span<NullableDatum> values, Allocate allocate) {
                  readers_[i].fill(first, values, allocate);
              }});
        position_ = result_->rows;
    }

    // As in FunctionScan, the function runs again only if an argument may have changed.
    void rescan() {
        position_ = 0;
        if (bms_overlap(node_.ps.chgParam, parameters_)) release();
        if (store_ != nullptr) server([&] { tuplestore_rescan(store_); });
    }

    void release() {
        result_.reset();
        for (ColumnReader& reader : readers_) reader.close();
        if (store_ != nullptr) server([&] { tuplestore_end(std::exchange(store_, nullptr)); });
    }

private:
    void solve() {
        const std::size_t held_before = host_budget().used();
        {
            const ScratchContext scratch;
            std::vector<NullableDatum> arguments;
            for (ExprState* argument : members<ExprState>(arguments_)) {
                NullableDatum& value = arguments.emplace_back();
                server([&] { value.value = ExecEvalExpr(argument, node_.ps.ps_ExprContext, &value.isnull); });
            }
            result_ = function_.solve(site_, Arguments(arguments));
        }
        // The rest of the statement may need the memory.
        if (host_budget().used() > held_before + host_budget().limit() / 16) return move_to_tuplestore();
        for (std::size_t i = 0; i < readers_.size(); ++i)
            readers_[i].open(result_->columns.at(columns_[i]), 0, result_->rows);
    }

    void move_to_tuplestore() {
        server([&] {
            if (stored_row_ == nullptr)
                stored_row_ =
                    ExecInitExtraTupleSlot(node_.ps.state, site_.result_record(), &TTSOpsMinimalTuple);
            store_ = tuplestore_begin_heap(may_go_backward_, false, work_mem);
        });
        store_rows(*result_, stored_row_->tts_tupleDescriptor, store_, site_.used_fields());
        result_->columns.clear();
    }

    bool fetch_stored(bool is_forward) {
        if (!server([&] { return tuplestore_gettupleslot(store_, is_forward, false, stored_row_); }))
            return false;
        server([&] { slot_getallattrs(stored_row_); });
        fill_virtual_slot(node_.ss_ScanTupleSlot,
                          [&](int i) { return slot_value(stored_row_, columns_[i]); });
        return true;
    }

    ScanState& node_;
    const CustomScan* plan_;
    FuncExpr* call_;
    Usage usage_;
    CallSite site_;
    TableVariant function_;
    List* arguments_;
    Bitmapset* parameters_;
    bool may_go_backward_;
    std::vector<int> columns_;  // The scan slot holds these columns of the result.
    std::vector<ColumnReader> readers_;

    std::optional<ResultTable> result_;
    std::size_t position_ = 0;  // It is 0 before the first row, and rows + 1 after the last.
    Tuplestorestate* store_ = nullptr;
    TupleTableSlot* stored_row_ = nullptr;
};

}  // namespace

void pass_table_rows(CustomScanState* node, TakeRun take) {
    NodeState<TableScan>::of(node).pass_rows(take);
}

const CustomScanMethods table_scan_methods{"ShoalTable", NodeState<TableScan>::create};

}  // namespace shoal::pg
