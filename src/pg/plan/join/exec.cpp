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

void begin(CustomScanState* node, EState* executor, int flags) {
    begin_children(node, executor, flags);
    State::of(node) = entry([&] {
        return &create_in(executor->es_query_cxt, [&] {
            return JoinedRows(node, child_of(node, streamed_side), child_of(node, indexed_side));
        });
    });
}

void end(CustomScanState* node) {
    entry([&] { State::of(node)->release(); });
    for (PlanState* child : members<PlanState>(node->custom_ps)) ExecEndNode(child);
}

void rescan(CustomScanState* node) {
    if (entry([&] { return State::of(node)->rescan(); })) rescan_child(node, indexed_side);
    rescan_child(node, streamed_side);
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

constexpr CustomExecMethods exec_methods =
    node_methods("ShoalJoin", begin, State::next_row, end, rescan, explain);

}  // namespace

const CustomScanMethods join_scan_methods{"ShoalJoin",
                                          [](CustomScan* /*plan*/) { return State::create(exec_methods); }};

}  // namespace shoal::pg
