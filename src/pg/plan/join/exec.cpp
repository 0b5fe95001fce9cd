// The executor's methods for ShoalJoin.
#include "pg/plan/join/joined_rows.hpp"
#include "pg/plan/node_state.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "utils/ruleutils.h"
}

namespace shoal::pg {
namespace {

const char* name_of(JoinType type) {
    if (type == JOIN_LEFT || type == JOIN_RIGHT) return type == JOIN_LEFT ? "Left" : "Right";
    if (type == JOIN_SEMI || type == JOIN_ANTI) return type == JOIN_SEMI ? "Semi" : "Anti";
    return "Inner";
}

class JoinScan : public JoinedRows {
public:
    JoinScan(CustomScanState* node, int /*flags*/)
        : JoinedRows(node, child_of(node, streamed_side), child_of(node, indexed_side)), node_(node) {}

    void rescan() {
        if (restart()) rescan_child(node_, indexed_side);
        rescan_child(node_, streamed_side);
    }

    void explain(List* ancestors, ExplainState* output) const {
        List* conditions = castNode(CustomScan, node_->ss.ps.plan)->custom_exprs;
        List* names = set_deparse_context_plan(output->deparse_cxt, node_->ss.ps.plan, ancestors);
        const auto show = [&](const char* label, List* all) {
            if (all != NIL)
                ExplainPropertyText(
                    label, deparse_expression(node_cast(make_ands_explicit(all)), names, true, false),
                    output);
        };
        ExplainPropertyText("Join Type", name_of(spec().type), output);
        show("Join Cond", list_of({linitial(conditions)}));
        show("Join Filter", list_copy_tail(conditions, 1));
        explain_usage(usage(), output);
        if (!output->analyze || most_parts() == 0) return;
        ExplainPropertyUInteger("Index Parts", nullptr, most_parts(), output);
        ExplainPropertyUInteger("PostGIS Calls", nullptr, postgis_calls(), output);
    }

private:
    CustomScanState* node_;
};

}  // namespace

const CustomScanMethods join_scan_methods{"ShoalJoin", NodeState<JoinScan>::create};

}  // namespace shoal::pg
