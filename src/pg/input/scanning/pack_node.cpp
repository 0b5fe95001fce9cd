// Everything in this file calls the server without a guard, so nothing here may have a destructor.
#include <algorithm>
#include <climits>

#include "pg/input/scanning/batch.hpp"
#include "pg/input/scanning/divisible_plan.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"

extern "C" {
#include "executor/hashjoin.h"
}

namespace shoal::pg {
namespace {

// Returns the page that the node's latest row comes from, if that is known.
std::optional<Place> place_of(PlanState* node) {
    for (;;) {
        switch (nodeTag(node)) {
            case T_SeqScanState:
            case T_BitmapHeapScanState: {
                // A bitmap scan that needs no column does not visit the page.
                const ItemPointerData* row = &node_cast<ScanState>(node)->ss_ScanTupleSlot->tts_tid;
                if (!ItemPointerIsValid(row)) return std::nullopt;
                return Place{node->plan->plan_node_id, ItemPointerGetBlockNumberNoCheck(row)};
            }
            case T_AppendState:
                node = castNode(AppendState, node)->appendplans[castNode(AppendState, node)->as_whichplan];
                break;
            case T_SubqueryScanState:
                node = castNode(SubqueryScanState, node)->subplan;
                break;
            case T_NestLoopState:
                node = is_driven_by_inner(castNode(NestLoop, node->plan)) ? node->righttree : node->lefttree;
                break;
            case T_HashJoinState:
                // A hash join that spills puts some of the outer rows off until later.
                if (castNode(HashJoinState, node)->hj_HashTable->nbatch > 1) return std::nullopt;
                [[fallthrough]];
            default:
                node = node->lefttree;
        }
    }
}

class Packer {
public:
    Packer(CustomScanState* node, PlanState* child)
        : child_(child),
          garbage_(node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory),
          writer_(ExecGetResultType(child), castNode(CustomScan, node->ss.ps.plan)->custom_private) {
        for_each_state(child, [&](PlanState* state) {
            if (!IsA(state, NestLoopState) || !is_driven_by_inner(castNode(NestLoop, state->plan))) return;
            Instrumentation*& counter = state->lefttree->instrument;
            if (counter == nullptr) counter = InstrAlloc(1, INSTRUMENT_ROWS, false);
            single_rows_ = lappend(single_rows_, counter);
        });
    }

    // Returns nothing after the last batch.
    std::optional<NullableDatum> next_batch() {
        Place first{};
        for (Place last{}; !has_ended_ && !writer_.is_full(); row_ = nullptr) {
            if (row_ == nullptr) row_ = ExecProcNode(child_);
            if (TupIsNull(row_)) {
                has_ended_ = true;
                if (has_missed_rows()) return null_datum;
                break;
            }
            const std::optional<Place> place = place_of(child_);
            // Another process may have the pages in between, so the row waits for the next batch.
            if (place && writer_.rows() > 0 && place->key() - last.key() > 1) break;
            if (!place || !add_row()) {
                has_ended_ = true;
                return null_datum;
            }
            last = *place;
            if (writer_.rows() == 1) first = last;
        }
        if (writer_.rows() == 0) return std::nullopt;
        return not_null(writer_.finish(first));
    }

private:
    bool add_row() {
        slot_getallattrs(row_);
        MemoryContext outer = MemoryContextSwitchTo(garbage_);
        const bool is_added = writer_.add(row_);
        MemoryContextSwitchTo(outer);
        reset_if_used(garbage_);
        return is_added;
    }

    // A divided scan can run only once, so a second outer row has found no inner rows.
    bool has_missed_rows() const {
        return std::ranges::any_of(members<Instrumentation>(single_rows_),
                                   [](const Instrumentation* outer) { return outer->tuplecount > 1; });
    }

    PlanState* child_;
    MemoryContext garbage_;
    BatchWriter writer_;
    List* single_rows_ = NIL;  // These count the outer rows of the loops that their inner sides drive.
    TupleTableSlot* row_ = nullptr;
    bool has_ended_ = false;
};

struct PackState {
    CustomScanState base;
    Packer packer;
};

void begin(CustomScanState* node, EState* executor, int flags) {
    outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), executor, flags);
    std::construct_at(&node_cast<PackState>(node)->packer, node, outerPlanState(node));
}

TupleTableSlot* next_batch(CustomScanState* node) {
    const std::optional<NullableDatum> batch = node_cast<PackState>(node)->packer.next_batch();
    if (!batch) return nullptr;
    fill_virtual_slot(node->ss.ss_ScanTupleSlot, [&](int /*column*/) { return *batch; });
    return node->ss.ss_ScanTupleSlot;
}

// Each reading has an executor of its own, so the node is never rescanned or explained.
constexpr CustomExecMethods exec_methods = [] {
    CustomExecMethods methods{};
    methods.CustomName = "ShoalPack";
    methods.BeginCustomScan = begin;
    methods.ExecCustomScan = next_batch;
    methods.EndCustomScan = [](CustomScanState* node) { ExecEndNode(outerPlanState(node)); };
    return methods;
}();

Node* create_state(CustomScan* /*plan*/) {
    auto* state = node_cast<CustomScanState>(newNode(sizeof(PackState), T_CustomScanState));
    state->methods = &exec_methods;
    return node_cast(state);
}

List* one_bytea(int source) {
    return lappend(NIL, makeTargetEntry(node_cast<Expr>(makeVar(source, 1, BYTEAOID, -1, InvalidOid, 0)), 1,
                                        nullptr, false));
}

}  // namespace

const CustomScanMethods pack_scan_methods{"ShoalPack", create_state};

Gather* gather_batches(Plan* divided, List* packings) {
    CustomScan* pack = makeNode(CustomScan);
    pack->scan.plan.lefttree = divided;
    pack->scan.plan.targetlist = pack->custom_scan_tlist = one_bytea(INDEX_VAR);
    // The planner numbers its nodes from 0.
    pack->scan.plan.plan_node_id = INT_MAX;
    pack->custom_private = packings;
    pack->methods = &pack_scan_methods;

    Gather* gather = makeNode(Gather);
    gather->plan.lefttree = &pack->scan.plan;
    gather->plan.targetlist = one_bytea(OUTER_VAR);
    gather->plan.plan_node_id = INT_MAX - 1;
    gather->rescan_param = -1;
    return gather;
}

}  // namespace shoal::pg
