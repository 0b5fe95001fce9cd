// Runs ShoalWindow: it reads and sorts all rows of its child, and then returns them with the functions'
// values.
#include <algorithm>
#include <vector>

#include "pg/plan/node_state.hpp"
#include "pg/plan/share/row_run.hpp"
#include "pg/plan/window/evaluator.hpp"
#include "pg/plan/window/planner.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

namespace shoal::pg {
namespace {

const List* list_field(const CustomScan* plan, WindowPlanField field) {
    return static_cast<const List*>(list_nth(plan->custom_private, field));
}

int integer_field(const CustomScan* plan, WindowPlanField field) {
    return intVal(list_nth(plan->custom_private, field));
}

std::vector<SortKey> keys_of(const CustomScan* plan, const Plan* child) {
    std::vector<SortKey> keys;
    for (const SortGroupClause* key : members<SortGroupClause>(list_field(plan, sort_keys))) {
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
    WindowScan(CustomScanState* node, PlanState* child)
        : node_(node->ss),
          plan_(castNode(CustomScan, node->ss.ps.plan)),
          input_(child, keys_of(plan_, child->plan), integer_field(plan_, partition_key_count),
                 list_field(plan_, scan_positions)),
          constants_(server([&] { return CreateExprContext(node_.ps.state); })) {
        evaluators_.reserve(list_length(list_field(plan_, argument_positions)));
        readers_.reserve(evaluators_.capacity());
        replace_windows_by_calls(node);
        int next_constant = 0;
        for (const int position : integers(list_field(plan_, scan_positions))) {
            const auto* target = list_nth_node(TargetEntry, plan_->custom_scan_tlist, outputs_.size());
            if (position == not_from_child) add_function(castNode(FuncExpr, target->expr), next_constant);
            outputs_.push_back({position, position == not_from_child ? &readers_.back() : nullptr});
        }
    }

    const Usage& usage() const { return usage_; }
    bool has_spilled() const { return input_.has_spilled(); }
    const std::vector<Evaluator>& evaluators() const { return evaluators_; }

    // Fills the scan slot with the next row, and returns false if there is none.
    bool fetch() {
        if (next_row_ == solved_end_ && !advance()) return false;
        const std::size_t row = next_row_++;
        input_.move_output_to(row);
        fill_virtual_slot(node_.ss_ScanTupleSlot, [&](int i) {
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

    void reset() {
        begin_batch();
        input_.clear();
        has_read_ = false;
        for (Evaluator& evaluator : evaluators_) evaluator.forget_constants();
        ResetExprContext(constants_);
    }

private:
    struct Output {
        int column;
        ColumnReader* function;  // It is null for a column that passes through.
    };

    void add_function(FuncExpr* call, int& next_constant) {
        const int number = static_cast<int>(evaluators_.size());
        const WindowSite site{
            CallSite(prepare_call(call->funcid, node_cast(call)), &usage_,
                     list_nth_int(list_field(plan_, field_sets), number)),
            integer_field(plan_, frame_options), call->args,
            list_length(list_field(plan_, sort_keys)) > integer_field(plan_, partition_key_count)};
        std::vector<NodeArguments::Source> sources;
        for (const int position :
             integers(static_cast<List*>(list_nth(list_field(plan_, argument_positions), number)))) {
            if (position != not_from_child) {
                sources.push_back({static_cast<std::size_t>(position), nullptr});
                continue;
            }
            auto* constant = static_cast<Expr*>(list_nth(plan_->custom_exprs, next_constant++));
            sources.push_back({0, server([&] { return ExecInitExpr(constant, &node_.ps); })});
        }
        evaluators_.emplace_back(site, input_,
                                 std::make_unique<NodeArguments>(input_, std::move(sources), constants_));
        readers_.emplace_back(ResultType::of(site));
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
        for (ColumnReader& reader : readers_) reader.close();
    }

    void solve() {
        for (std::size_t i = 0; i < evaluators_.size(); ++i) {
            Evaluator& evaluator = evaluators_[i];
            if (evaluator.solved_end() > next_row_) continue;
            readers_[i].close();
            evaluator.advance_to(next_row_);
            const WindowResult& result = evaluator.result();
            readers_[i].open(result.values, evaluator.solved_end() - result.rows, result.rows);
        }
        solved_end_ = std::ranges::min(evaluators_ | std::views::transform(&Evaluator::solved_end));
    }

    ScanState& node_;
    const CustomScan* plan_;
    Usage usage_;
    SortedInput input_;
    ExprContext* constants_;
    std::vector<Evaluator> evaluators_;
    std::vector<ColumnReader> readers_;  // Each evaluator has one.
    std::vector<Output> outputs_;

    bool has_read_ = false;
    std::size_t next_row_ = 0;
    std::size_t solved_end_ = 0;  // Every function has its values up to this row.
};

using State = NodeState<WindowScan>;

void begin(CustomScanState* node, EState* executor, int flags) {
    begin_children(node, executor, flags);
    State::of(node) = entry(
        [&] { return &create_in(executor->es_query_cxt, [&] { return WindowScan(node, child_of(node)); }); });
}

void end(CustomScanState* node) {
    entry([&] { State::of(node)->reset(); });
    ExecEndNode(child_of(node));
}

void rescan(CustomScanState* node) {
    entry([&] { State::of(node)->reset(); });
    rescan_child(node);
}

void explain_fields(const WindowScan& scan, ExplainState* output) {
    List* names = NIL;
    for (const Evaluator& evaluator : scan.evaluators()) {
        const CallSite& site = evaluator.site();
        TupleDesc record = entry([&] { return site.result_record(); });
        for (int i = 0; record != nullptr && i < record->natts; ++i) {
            if ((site.used_fields() & field_bit(i)) != 0)
                names = lappend(names, NameStr(TupleDescAttr(record, i)->attname));
        }
    }
    if (names != NIL) ExplainPropertyList("Fields", names, output);
}

void explain(CustomScanState* node, List* /*ancestors*/, ExplainState* output) {
    const WindowScan& scan = *State::of(node);
    List* names = NIL;
    for (const Evaluator& evaluator : scan.evaluators())
        names = lappend(names, get_func_name(evaluator.site().function()->fn_oid));
    ExplainPropertyList("Functions", names, output);
    if (output->verbose) explain_fields(scan, output);
    entry([&] { explain_usage(scan.usage(), output); });
    if (output->analyze && scan.usage().has_read())
        ExplainPropertyBool("Spilled", scan.has_spilled(), output);
}

constexpr CustomExecMethods exec_methods =
    node_methods("ShoalWindow", begin, State::next_row, end, rescan, explain);

}  // namespace

void pass_window_rows(CustomScanState* node, TakeRun take) {
    State::of(node)->pass_rows(take);
}

const CustomScanMethods window_scan_methods{"ShoalWindow",
                                            [](CustomScan* /*plan*/) { return State::create(exec_methods); }};

}  // namespace shoal::pg
