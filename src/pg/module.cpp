// What the library does when it is loaded. No preloading is needed: the planner loads it when it asks
// shoal_support() about a function's cost or rows, which is before it calls the hooks.
#include "pg/input/scanning/batch.hpp"
#include "pg/output/table_writer.hpp"
#include "pg/plan/batch/planner.hpp"
#include "pg/plan/join/planner.hpp"
#include "pg/plan/share/planner.hpp"
#include "pg/plan/table/planner.hpp"
#include "pg/plan/window/planner.hpp"
#include "pg/plan/written_times.hpp"
#include "pg/server/guard.hpp"
#include "pg/server/nodes.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "nodes/supportnodes.h"
#include "optimizer/planner.h"
}

namespace shoal::pg {
namespace {

create_upper_paths_hook_type next_upper_paths_hook = nullptr;
set_join_pathlist_hook_type next_join_pathlist_hook = nullptr;
set_rel_pathlist_hook_type next_rel_pathlist_hook = nullptr;
ExecutorStart_hook_type next_start_hook = nullptr;
ExecutorRun_hook_type next_run_hook = nullptr;

void on_upper_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input, RelOptInfo* output,
                    void* extra) {
    if (next_upper_paths_hook != nullptr) next_upper_paths_hook(root, stage, input, output, extra);
    if (stage == UPPERREL_WINDOW) keep_times_as_written(root);
    if (stage == UPPERREL_FINAL && are_plan_nodes_enabled()) batch_calls(root, output);
    if (stage == UPPERREL_WINDOW && are_plan_nodes_enabled()) replace_window_paths(root, input, output);
}

void on_rel_pathlist(PlannerInfo* root, RelOptInfo* relation, ::Index position, RangeTblEntry* entry) {
    if (next_rel_pathlist_hook != nullptr) next_rel_pathlist_hook(root, relation, position, entry);
    if (entry->rtekind == RTE_FUNCTION && are_plan_nodes_enabled())
        replace_function_paths(root, relation, entry);
}

void on_join_pathlist(PlannerInfo* root, RelOptInfo* joined, RelOptInfo* outer, RelOptInfo* inner,
                      JoinType type, JoinPathExtraData* extra) {
    if (next_join_pathlist_hook != nullptr) next_join_pathlist_hook(root, joined, outer, inner, type, extra);
    if (are_plan_nodes_enabled()) add_join_paths(root, joined, outer, inner, type, extra);
}

void on_executor_start(QueryDesc* query, int flags) {
    withdraw_unsafe_parallelism(query->plannedstmt);
    (next_start_hook != nullptr ? next_start_hook : standard_ExecutorStart)(query, flags);
}

bool has_our_node(PlanState* node) {
    if (IsA(node, CustomScanState) &&
        std::string_view(castNode(CustomScanState, node)->methods->CustomName).starts_with("Shoal"))
        return true;
    auto visit = [](PlanState* child) { return has_our_node(child); };
    return planstate_tree_walker(node, as_walker<PlanState>(visit), &visit);
}

// The further parameters depend on the server's version.
template <class... Rest>
void on_executor_run(QueryDesc* query, Rest... rest) {
    DestReceiver* receiver = query->dest;
    if (fills_new_table(receiver) && has_our_node(query->planstate))
        query->dest = write_in_batches(receiver, query->estate->es_query_cxt);
    (next_run_hook != nullptr ? next_run_hook : standard_ExecutorRun)(query, rest...);
    query->dest = receiver;
}

void install_planner_hooks() {
    server([] {
        for (const auto* node : {&pack_scan_methods, &join_scan_methods, &window_scan_methods,
                                 &table_scan_methods, &share_scan_methods, &batch_scan_methods})
            RegisterCustomScanMethods(node);
    });
    next_upper_paths_hook = std::exchange(create_upper_paths_hook, on_upper_paths);
    next_join_pathlist_hook = std::exchange(set_join_pathlist_hook, on_join_pathlist);
    next_rel_pathlist_hook = std::exchange(set_rel_pathlist_hook, on_rel_pathlist);
    next_start_hook = std::exchange(ExecutorStart_hook, on_executor_start);
    next_run_hook = std::exchange(ExecutorRun_hook, ExecutorRun_hook_type{on_executor_run});
}

}  // namespace

// The planner support function of every window, table and batched function, and of a batched aggregate's
// final function. Calling it loads the library. It answers only for the rows of a table function.
SHOAL_FUNCTION(shoal_support) {
    auto* request = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
    // The planner asks for the cost of every call, wherever it stands.
    if (const auto* cost = reinterpret_cast<SupportRequestCost*>(request); IsA(request, SupportRequestCost))
        inspect_table_arguments(cost->root, cost->node);
    const bool is_answered =
        IsA(request, SupportRequestRows) && estimate_result_rows(castNode(SupportRequestRows, request));
    return PointerGetDatum(is_answered ? request : nullptr);
}

extern "C" {
PG_MODULE_MAGIC;

// The postmaster may run this before it forks, so it must neither touch CUDA nor start a thread.
PGDLLEXPORT void _PG_init() {  // NOLINT(bugprone-reserved-identifier)
    entry(define_settings);
    entry(install_planner_hooks);
}
}

}  // namespace shoal::pg
