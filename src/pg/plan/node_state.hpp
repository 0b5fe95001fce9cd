// What the plan nodes share at run time.
#pragma once

#include "pg/server/call.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
}

namespace shoal::pg {

inline PlanState* child_of(const CustomScanState* node, int position = 0) {
    return static_cast<PlanState*>(list_nth(node->custom_ps, position));
}
// This calls the server without a guard, and returns null after the last row.
const TupleTableSlot* next_deformed_row(PlanState* child);
void rescan_child(CustomScanState* node, int position = 0);

// Starts the node's children, and puts calls in the place of the windows in its custom_scan_tlist.
void begin_node(CustomScanState* node, EState* executor, int flags);

// Prepares a call of one of our functions as the executor would, with the check of the user's privilege.
FmgrInfo* prepare_call(Oid function, Node* call);

// Adds the lines of EXPLAIN ANALYZE.
void explain_usage(const Usage& usage, ExplainState* explain);

// The executor's state of a node, with the object that runs it. That object belongs to the query's memory
// context, so it is destroyed after an error too. It has these members:
//
//   Scan(node, flags)            The children have been started.
//   fetch()                      Fills the scan slot, or returns false after the last row.
//   rescan()                     It must rescan the children too.
//   release()                    The children are ended after it.
//   explain(ancestors, output)   It may call the server without a guard.
template <class Scan>
struct NodeState {
    CustomScanState base;
    CustomExecMethods methods;
    Scan* scan;

    static Scan& of(CustomScanState* node) { return *reinterpret_cast<NodeState*>(node)->scan; }

    static Node* create(CustomScan* plan) {
        auto* state = node_cast<NodeState>(newNode(sizeof(NodeState), T_CustomScanState));
        state->base.methods = &state->methods;
        state->methods.CustomName = plan->methods->CustomName;
        state->methods.BeginCustomScan = begin;
        state->methods.ExecCustomScan = next_row;
        state->methods.EndCustomScan = end;
        state->methods.ReScanCustomScan = [](CustomScanState* node) { entry([&] { of(node).rescan(); }); };
        state->methods.ExplainCustomScan = [](CustomScanState* node, List* ancestors, ExplainState* output) {
            entry([&] { server([&] { of(node).explain(ancestors, output); }); });
        };
        return node_cast(state);
    }

    static void begin(CustomScanState* node, EState* executor, int flags) {
        node_cast<NodeState>(node)->scan = entry([&] {
            begin_node(node, executor, flags);
            return &create_in(executor->es_query_cxt, [&] { return Scan(node, flags); });
        });
    }

    static void end(CustomScanState* node) {
        entry([&] { of(node).release(); });
        for (PlanState* child : members<PlanState>(node->custom_ps)) ExecEndNode(child);
    }

    // This does the work of ExecScan(), which would answer the recheck of a locked row by itself, and not
    // leave that to the scans below.
    static TupleTableSlot* next_row(CustomScanState* node) {
        PlanState& state = node->ss.ps;
        ExprContext* context = state.ps_ExprContext;
        for (;;) {
            CHECK_FOR_INTERRUPTS();
            reset_if_used(context->ecxt_per_tuple_memory);
            if (!entry([&] { return of(node).fetch(); })) return nullptr;
            context->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
            if (ExecQual(state.qual, context))
                return state.ps_ProjInfo != nullptr ? ExecProject(state.ps_ProjInfo)
                                                    : context->ecxt_scantuple;
            InstrCountFiltered1(node, 1);
        }
    }
};

// Consecutive rows of a node's scan slot, which any thread can make without the server.
struct RowRun {
    // Makes a column's values from the row `first` on, for at most ColumnReader::max_piece_rows rows.
    using Fill =
        FunctionRef<void(int column, std::size_t first, std::span<NullableDatum> values, Allocate allocate)>;

    std::size_t first;
    std::size_t end;
    Fill fill;
};

// A shorter run would only make a small chunk.
inline constexpr std::size_t min_run_rows = 1024;

using TakeRun = FunctionRef<void(const RowRun& run)>;

// Each of these gives the rows after the node's current one to `take`, and moves past them. It does nothing
// if the next row must be fetched in the usual way.
void pass_window_rows(CustomScanState* node, TakeRun take);
void pass_table_rows(CustomScanState* node, TakeRun take);

}  // namespace shoal::pg
