// What the two plan nodes share at run time.
#pragma once

#include "pg/server/guard.hpp"
#include "pg/server/statement.hpp"

extern "C" {
#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "executor/executor.h"
#include "nodes/extensible.h"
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

// Prepares a call of one of our functions as the executor would, with the check of the user's privilege.
FmgrInfo* prepare_call(Oid function, Node* call);

// Adds the lines of EXPLAIN ANALYZE.
void explain_usage(const Usage& usage, ExplainState* explain);

}  // namespace shoal::pg
