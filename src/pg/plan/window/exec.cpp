// Runs ShoalWindow: it reads and sorts all rows of its child, and then returns them with the functions'
// values.
#include <algorithm>
#include <vector>

#include "pg/plan/window/evaluator.hpp"
#include "pg/plan/window/planner.hpp"

namespace shoal::pg {
namespace {

int integer_field(const CustomScan* plan, WindowPlanField field) {
    return intVal(list_nth(plan->custom_private, field));
}

std::vector<SortKey> keys_of(const CustomScan* plan, const Plan* child) {
    std::vector<SortKey> keys;
    for (const SortGroupClause* key : members<SortGroupClause>(list_at(plan->custom_private, sort_keys))) {
        const Node* value =
            node_cast(list_nth_node(TargetEntry, child->targetlist, key->tleSortGroupRef)->expr);
        keys.push_back(server([&] {
            return SortKey{key->tleSortGroupRef, exprType(value), key->sortop, exprCollation(value),
                           key->nulls_first};
        }));
    }
    return keys;
}

class WindowScan {
public:
    WindowScan(CustomScanState* node, int /*flags*/)
        : node_(node),
          plan_(castNode(CustomScan, node->ss.ps.plan)),
          input_(child_of(node), keys_of(plan_, child_of(node)->plan),
                 integer_field(plan_, partition_key_count), list_at(plan_->custom_private, scan_positions)) {
        for (const int position : integers(list_at(plan_->custom_private, scan_positions))) {
            Expr* value = list_nth_node(TargetEntry, plan_->custom_scan_tlist, outputs_.size())->expr;
            outputs_.push_back({position, position == not_from_child
                                              ? &add_function(castNode(FuncExpr, value)).values()
                                              : nullptr});
        }
    }

    void explain(List* /*ancestors*/, ExplainState* output) const {
        List* functions = NIL;
        List* fields = NIL;
        for (const Evaluator& evaluator : evaluators_) {
            const CallSite& site = evaluator.site();
            functions = lappend(functions, get_func_name(site.function()->fn_oid));
            TupleDesc record = site.result_record();
            for (int i = 0; record != nullptr && i < record->natts; ++i) {
                if ((site.used_fields() & field_bit(i)) != 0)
                    fields = lappend(fields, NameStr(TupleDescAttr(record, i)->attname));
            }
        }
        ExplainPropertyList("Functions", functions, output);
        if (output->verbose && fields != NIL) ExplainPropertyList("Fields", fields, output);
        explain_usage(usage_, output);
        if (output->analyze && usage_.has_read())
            ExplainPropertyBool("Spilled", input_.has_spilled(), output);
    }

    bool fetch() {
        if (next_row_ == solved_end_ && !advance()) return false;
        const std::size_t row = next_row_++;
        input_.move_output_to(row);
        fill_virtual_slot(node_->ss.ss_ScanTupleSlot, [&](int i) {
            const Output& output = outputs_[i];
            return output.function != nullptr ? (*output.function)[row] : input_.output(output.column);
        });
        return true;
    }

    void pass_rows(TakeRun take) {
        if (solved_end_ - next_row_ < min_run_rows || !input_.is_in_memory()) return;
        const auto pinned = input_.pin();
        take({next_row_, solved_end_,
              [&](int i, std::size_t first, std::span<NullableDatum> values, Allocate allocate) {
                  const Output& output = outputs_[i];
                  if (output.function != nullptr) return output.function->fill(first, values, allocate);
                  const Column& column = input_.columns()[output.column];
                  for (std::size_t row = 0; row < values.size(); ++row) values[row] = column[first + row];
              }});
        next_row_ = solved_end_;
        input_.move_output_to(next_row_ - 1);
    }

    void rescan() {
        release();
        rescan_child(node_);
    }

    void release() {
        begin_batch();
        input_.clear();
        has_read_ = false;
        for (Evaluator& evaluator : evaluators_) evaluator.forget_constants();
    }

private:
    struct Output {
        int column;
        ColumnReader* function;  // It is null for a column that passes through.
    };

    Evaluator& add_function(FuncExpr* call) {
        const int number = static_cast<int>(evaluators_.size());
        const WindowSite site{CallSite(prepare_call(call->funcid, node_cast(call)), &usage_,
                                       list_nth_int(list_at(plan_->custom_private, field_sets), number)),
                              integer_field(plan_, frame_options), call->args,
                              list_length(list_at(plan_->custom_private, sort_keys)) >
                                  integer_field(plan_, partition_key_count)};
        return evaluators_.emplace_back(node_, number, site, input_);
    }

    // Makes the values of next_row_ available, and returns false if there is no such row.
    [[gnu::noinline]] bool advance() {
        if (!has_read_) {
            read();
        } else if (next_row_ == input_.rows()) {
            begin_batch();
            input_.next_batch();
        }
        if (input_.rows() == 0) return false;
        if (!input_.is_in_memory()) {
            solve();
        } else if (!fits_in_memory([&] { solve(); })) {
            input_.spill();
            solve();
        }
        return true;
    }

    void read() {
        input_.read(evaluators_.front().site(), [&](const Outlook& outlook) {
            Cost largest;
            for (Evaluator& evaluator : evaluators_)
                largest = std::ranges::max(largest, evaluator.forecast(outlook), {}, &Cost::cpu_seconds);
            return largest;
        });
        has_read_ = true;
    }

    void begin_batch() {
        next_row_ = solved_end_ = 0;
        for (Evaluator& evaluator : evaluators_) evaluator.reset();
    }

    void solve() {
        for (Evaluator& evaluator : evaluators_) {
            if (evaluator.solved_end() <= next_row_) evaluator.advance_to(next_row_);
        }
        solved_end_ = std::ranges::min(evaluators_ | std::views::transform(&Evaluator::solved_end));
    }

    CustomScanState* node_;
    const CustomScan* plan_;
    Usage usage_;
    SortedInput input_;
    std::deque<Evaluator> evaluators_;
    std::vector<Output> outputs_;

    bool has_read_ = false;
    std::size_t next_row_ = 0;
    std::size_t solved_end_ = 0;  // Every function has its values up to this row.
};

}  // namespace

void pass_window_rows(CustomScanState* node, TakeRun take) {
    NodeState<WindowScan>::of(node).pass_rows(take);
}

const CustomScanMethods window_scan_methods{"ShoalWindow", NodeState<WindowScan>::create};

}  // namespace shoal::pg
