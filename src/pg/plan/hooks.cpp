#include "pg/plan/hooks.hpp"

#include "pg/plan/table/planner.hpp"
#include "pg/plan/window/planner.hpp"
#include "pg/server/guard.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "nodes/supportnodes.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
}

namespace shoal::pg {
namespace {

create_upper_paths_hook_type next_upper_paths_hook = nullptr;
set_rel_pathlist_hook_type next_rel_pathlist_hook = nullptr;

void on_upper_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input, RelOptInfo* output,
                    void* extra) {
    if (next_upper_paths_hook != nullptr) next_upper_paths_hook(root, stage, input, output, extra);
    if (stage == UPPERREL_WINDOW && are_plan_nodes_enabled()) replace_window_paths(root, input, output);
}

void on_rel_pathlist(PlannerInfo* root, RelOptInfo* relation, ::Index position, RangeTblEntry* entry) {
    if (next_rel_pathlist_hook != nullptr) next_rel_pathlist_hook(root, relation, position, entry);
    if (entry->rtekind == RTE_FUNCTION && are_plan_nodes_enabled())
        replace_function_paths(root, relation, entry);
}

}  // namespace

void install_planner_hooks() {
    server([] {
        RegisterCustomScanMethods(&window_scan_methods);
        RegisterCustomScanMethods(&table_scan_methods);
    });
    next_upper_paths_hook = std::exchange(create_upper_paths_hook, on_upper_paths);
    next_rel_pathlist_hook = std::exchange(set_rel_pathlist_hook, on_rel_pathlist);
}

// The planner support function of every window and table function. It answers only for the rows of a table
// function. For the others it is enough that the library gets loaded.
SHOAL_FUNCTION(shoal_support) {
    auto* request = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
    const bool is_answered =
        IsA(request, SupportRequestRows) && estimate_result_rows(castNode(SupportRequestRows, request));
    return PointerGetDatum(is_answered ? request : nullptr);
}

}  // namespace shoal::pg
