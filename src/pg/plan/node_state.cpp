#include "pg/plan/node_state.hpp"

#include "pg/server/call_site.hpp"

namespace shoal::pg {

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
    const auto milliseconds = [](Usage::Duration time) {
        return std::chrono::duration<double, std::milli>(time).count();
    };
    const auto kilobytes = [](std::size_t bytes) { return static_cast<int64>(divide_up(bytes, 1024)); };
    const char* reader = !usage.was_read_by_executor  ? "workers"
                         : !usage.was_read_by_workers ? "executor"
                                                      : "workers and executor";
    server([&] {
        ExplainPropertyText("Reader", reader, explain);
        ExplainPropertyText("Device", usage.placement.on_gpu ? "gpu" : "cpu", explain);
        ExplainPropertyText("Reason", usage.placement.reason.c_str(), explain);
        ExplainPropertyFloat("Read Time", "ms", milliseconds(usage.read_time), 3, explain);
        ExplainPropertyFloat("Compute Time", "ms", milliseconds(usage.compute_time), 3, explain);
        ExplainPropertyInteger("Peak Memory", "kB", kilobytes(usage.peak_bytes), explain);
        ExplainPropertyInteger("Peak GPU Memory", "kB", kilobytes(usage.peak_gpu_bytes), explain);
    });
}

}  // namespace shoal::pg
