#include "pg/plan/node_state.hpp"

namespace shoal::pg {

// The executor passes changed parameters on to its own kinds of children, but not to those of a custom node.
void rescan_child(CustomScanState* node, int position) {
    PlanState* child = child_of(node, position);
    server([&] {
        if (node->ss.ps.chgParam != nullptr) UpdateChangedParamSet(child, node->ss.ps.chgParam);
        if (child->chgParam == nullptr) ExecReScan(child);
    });
}

const TupleTableSlot* next_deformed_row(PlanState* child) {
    TupleTableSlot* slot = ExecProcNode(child);
    if (TupIsNull(slot)) return nullptr;
    slot_getallattrs(slot);
    return slot;
}

void begin_node(CustomScanState* node, EState* executor, int flags) {
    const CustomScan* plan = castNode(CustomScan, node->ss.ps.plan);
    flags &= ~(EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK);
    for (Plan* child : members<Plan>(plan->custom_plans))
        server([&] { node->custom_ps = lappend(node->custom_ps, ExecInitNode(child, executor, flags)); });

    // EXPLAIN in PostgreSQL 18 fails on a WindowFunc that has no WindowAgg. The planner needs those in
    // custom_scan_tlist until its last step, for which there is no hook in a session's first statement. So
    // the first execution puts plain calls in their place, also for the windows that only pass through. That
    // is safe in a cached plan: a call has the plan's lifetime, and means the same to this node.
    for (TargetEntry* entry : members<TargetEntry>(plan->custom_scan_tlist)) {
        if (!IsA(entry->expr, WindowFunc)) continue;
        const WindowFunc* window = castNode(WindowFunc, entry->expr);
        const ContextSwitch with_the_plan(GetMemoryChunkContext(entry));
        entry->expr = node_cast<Expr>(server([&] {
            return makeFuncExpr(window->winfnoid, window->wintype, window->args, window->wincollid,
                                window->inputcollid, COERCE_EXPLICIT_CALL);
        }));
    }
}

FmgrInfo* prepare_call(Oid function, Node* call) {
    check_execute_privilege(function);
    return server([&] {
        auto* info = palloc_object(FmgrInfo);
        fmgr_info(function, info);
        fmgr_info_set_expr(call, info);
        return info;
    });
}

void explain_usage(const Usage& usage, ExplainState* explain) {
    if (!explain->analyze || !usage.has_read()) return;
    const auto kilobytes = [](std::size_t bytes) { return static_cast<int64>(divide_up(bytes, 1024)); };
    const char* reader = !usage.was_read_by_executor  ? "workers"
                         : !usage.was_read_by_workers ? "executor"
                                                      : "workers and executor";
    server([&] {
        ExplainPropertyText("Reader", reader, explain);
        ExplainPropertyText("Device", usage.placement.on_gpu ? "gpu" : "cpu", explain);
        ExplainPropertyText("Reason", usage.placement.reason.c_str(), explain);
        ExplainPropertyFloat("Read Time", "ms", Usage::milliseconds(usage.read_time), 3, explain);
        ExplainPropertyFloat("Compute Time", "ms", Usage::milliseconds(usage.compute_time), 3, explain);
        ExplainPropertyInteger("Peak Memory", "kB", kilobytes(usage.peak_bytes), explain);
        ExplainPropertyInteger("Peak GPU Memory", "kB", kilobytes(usage.peak_gpu_bytes), explain);
    });
}

}  // namespace shoal::pg
