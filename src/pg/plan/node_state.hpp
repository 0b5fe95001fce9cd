// What the plan nodes share at run time.
#pragma once

#include "pg/server/call.hpp"
#include "pg/server/memory_context.hpp"

extern "C" {
#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
}

namespace shoal::pg {

// The executor's state of a node, with the C++ object that runs it. That object belongs to the query's memory
// context, so it is destroyed after an error too.
template <class Scan>
struct NodeState {
    CustomScanState base;
    Scan* scan;

    static Node* create(const CustomExecMethods& methods) {
        auto* state = static_cast<NodeState*>(palloc0(sizeof(NodeState)));
        NodeSetTag(state, T_CustomScanState);
        state->base.methods = &methods;
        return reinterpret_cast<Node*>(state);
    }

    static Scan*& of(CustomScanState* node) { return reinterpret_cast<NodeState*>(node)->scan; }

    // Scan::fetch() fills the scan slot, or returns false after the last row. This does the work of
    // ExecScan(), which would answer the recheck of a locked row by itself, and not leave that to the scans
    // below.
    static TupleTableSlot* next_row(CustomScanState* node) {
        PlanState& state = node->ss.ps;
        ExprContext* context = state.ps_ExprContext;
        for (;;) {
            CHECK_FOR_INTERRUPTS();
            reset_if_used(context->ecxt_per_tuple_memory);
            if (!entry([&] { return of(node)->fetch(); })) return nullptr;
            context->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
            if (ExecQual(state.qual, context))
                return state.ps_ProjInfo != nullptr ? ExecProject(state.ps_ProjInfo)
                                                    : context->ecxt_scantuple;
            InstrCountFiltered1(node, 1);
        }
    }
};

// Returns the methods of a node that takes no part in parallel queries and cannot mark a position.
constexpr CustomExecMethods node_methods(const char* name, decltype(CustomExecMethods::BeginCustomScan) begin,
                                         decltype(CustomExecMethods::ExecCustomScan) next_row,
                                         decltype(CustomExecMethods::EndCustomScan) end,
                                         decltype(CustomExecMethods::ReScanCustomScan) rescan,
                                         decltype(CustomExecMethods::ExplainCustomScan) explain) {
    CustomExecMethods methods{};
    methods.CustomName = name;
    methods.BeginCustomScan = begin;
    methods.ExecCustomScan = next_row;
    methods.EndCustomScan = end;
    methods.ReScanCustomScan = rescan;
    methods.ExplainCustomScan = explain;
    return methods;
}

// These four serve a node with children. They call the server without a guard.
inline PlanState* child_of(const CustomScanState* node, int position = 0) {
    return static_cast<PlanState*>(list_nth(node->custom_ps, position));
}
void begin_children(CustomScanState* node, EState* executor, int flags);
void rescan_child(CustomScanState* node, int position = 0);
// Returns null after the last row.
const TupleTableSlot* next_deformed_row(PlanState* child);

// EXPLAIN in PostgreSQL 18 fails on a WindowFunc that has no WindowAgg. The planner needs those in
// custom_scan_tlist until its last step, for which there is no hook in a session's first statement. So the
// first execution puts plain calls in their place, also for the windows that only pass through. That is safe
// in a cached plan: a call has the plan's lifetime, and means the same to this node.
void replace_windows_by_calls(const CustomScanState* node);

// Prepares a call of one of our functions as the executor would, with the check of the user's privilege.
FmgrInfo* prepare_call(Oid function, Node* call);

// Adds the lines of EXPLAIN ANALYZE.
void explain_usage(const Usage& usage, ExplainState* explain);

}  // namespace shoal::pg
