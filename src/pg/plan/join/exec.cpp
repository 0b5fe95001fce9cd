// The executor's methods for ShoalJoin.
#include "pg/plan/join/joined_rows.hpp"
#include "pg/plan/node_state.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "utils/ruleutils.h"
}

namespace shoal::pg {
namespace {

using State = NodeState<JoinedRows>;

PlanState* child_of(const CustomScanState* node, JoinSide side) {
    return static_cast<PlanState*>(list_nth(node->custom_ps, side));
}

void begin(CustomScanState* node, EState* executor, int flags) {
    for (Plan* child : members<Plan>(castNode(CustomScan, node->ss.ps.plan)->custom_plans))
        node->custom_ps = lappend(
            node->custom_ps, ExecInitNode(child, executor, flags & ~(EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
    State::of(node) = entry([&] {
        return &create_in(executor->es_query_cxt, [&] {
            return JoinedRows(node, child_of(node, streamed_side), child_of(node, indexed_side));
        });
    });
}

// ExecScan() would answer the recheck of a locked row by itself. Like the server's joins, this one leaves
// that to the scans below it.
TupleTableSlot* next_row(CustomScanState* node) {
    PlanState& state = node->ss.ps;
    ExprContext* context = state.ps_ExprContext;
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        reset_if_used(context->ecxt_per_tuple_memory);
        if (!entry([&] { return State::of(node)->fetch(); })) return nullptr;
        context->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
        if (ExecQual(state.qual, context))
            return state.ps_ProjInfo != nullptr ? ExecProject(state.ps_ProjInfo) : context->ecxt_scantuple;
        InstrCountFiltered1(node, 1);
    }
}

void end(CustomScanState* node) {
    entry([&] { State::of(node)->release(); });
    for (PlanState* child : members<PlanState>(node->custom_ps)) ExecEndNode(child);
}

void rescan(CustomScanState* node) {
    const bool needs_both = entry([&] { return State::of(node)->rescan(); });
    for (PlanState* child : members<PlanState>(node->custom_ps)) {
        if (!needs_both && child == child_of(node, indexed_side)) continue;
        if (node->ss.ps.chgParam != nullptr) UpdateChangedParamSet(child, node->ss.ps.chgParam);
        if (child->chgParam == nullptr) ExecReScan(child);
    }
}

const char* name_of(JoinType type) {
    if (type == JOIN_LEFT || type == JOIN_RIGHT) return type == JOIN_LEFT ? "Left" : "Right";
    if (type == JOIN_SEMI || type == JOIN_ANTI) return type == JOIN_SEMI ? "Semi" : "Anti";
    return "Inner";
}

void explain(CustomScanState* node, List* ancestors, ExplainState* output) {
    const JoinedRows& rows = *State::of(node);
    List* conditions = castNode(CustomScan, node->ss.ps.plan)->custom_exprs;
    List* names = set_deparse_context_plan(output->deparse_cxt, node->ss.ps.plan, ancestors);
    const auto show = [&](const char* label, List* all) {
        if (all != NIL)
            ExplainPropertyText(
                label, deparse_expression(node_cast(make_ands_explicit(all)), names, true, false), output);
    };
    ExplainPropertyText("Join Type", name_of(rows.spec().type), output);
    show("Join Cond", list_of({linitial(conditions)}));
    show("Join Filter", list_copy_tail(conditions, 1));
    entry([&] { explain_usage(rows.usage(), output); });
    if (!output->analyze || rows.most_parts() == 0) return;
    ExplainPropertyUInteger("Index Parts", nullptr, rows.most_parts(), output);
    ExplainPropertyUInteger("PostGIS Calls", nullptr, rows.postgis_calls(), output);
}

constexpr CustomExecMethods exec_methods = node_methods("ShoalJoin", begin, next_row, end, rescan, explain);

}  // namespace

const CustomScanMethods join_scan_methods{"ShoalJoin",
                                          [](CustomScan* /*plan*/) { return State::create(exec_methods); }};

}  // namespace shoal::pg
