#include "pg/input/scanning/plain_scan.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

extern "C" {
#include "access/tableam.h"
#include "access/xact.h"
#include "executor/instrument.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
}

namespace shoal::pg {
namespace {

// A node of a plain scan. `sources` are the numbers of the wanted columns in what the node reads, which is
// its table or the output of its children.
struct ScanNode {
    PlanState* state;
    std::vector<AttrNumber> sources;
    std::vector<ScanNode> children;

    Relation table() const {
        return IsA(state, SeqScanState) ? castNode(SeqScanState, state)->ss.ss_currentRelation : nullptr;
    }
};

const Expr* without_relabeling(const Expr* expression) {
    while (IsA(expression, RelabelType)) expression = reinterpret_cast<const RelabelType*>(expression)->arg;
    return expression;
}

// Returns nothing if the node computes anything, since even an unwanted column could raise an error.
std::optional<std::vector<AttrNumber>> sources_of(const Plan* plan, const std::vector<AttrNumber>& outputs) {
    std::vector<AttrNumber> source_of_output;
    for (int i = 0; i < list_length(plan->targetlist); ++i) {
        const Expr* expression = without_relabeling(list_nth_node(TargetEntry, plan->targetlist, i)->expr);
        if (!IsA(expression, Var) && !IsA(expression, Const)) return std::nullopt;
        source_of_output.push_back(IsA(expression, Var) ? reinterpret_cast<const Var*>(expression)->varattno
                                                        : 0);
    }
    std::vector<AttrNumber> sources;
    sources.reserve(outputs.size());
    for (const AttrNumber output : outputs) sources.push_back(source_of_output[output - 1]);
    if (std::ranges::any_of(sources, [](AttrNumber source) { return source <= 0; })) return std::nullopt;
    return sources;
}

// Returns nothing for a node that does more than pass its children's rows on.
std::optional<std::span<PlanState*>> children_of(PlanState* state) {
    switch (nodeTag(state)) {
        case T_AppendState: {
            const AppendState* append = castNode(AppendState, state);
            if (append->as_prune_state != nullptr) return std::nullopt;
            return std::span(append->appendplans, append->as_nplans);
        }
        case T_SubqueryScanState:
            return std::span(&castNode(SubqueryScanState, state)->subplan, 1);
        case T_ResultState:
            if (castNode(ResultState, state)->resconstantqual != nullptr || state->lefttree == nullptr)
                return std::nullopt;
            return std::span(&state->lefttree, 1);
        case T_GatherState:
            return std::span(&state->lefttree, 1);
        default:
            return std::nullopt;
    }
}

std::optional<ScanNode> describe(PlanState* state, const std::vector<AttrNumber>& outputs) {
    const auto sources = sources_of(state->plan, outputs);
    if (!sources || state->plan->qual != NIL) return std::nullopt;
    ScanNode node{state, *sources, {}};
    if (node.table() != nullptr)
        return node.table()->rd_tableam == GetHeapamTableAmRoutine() ? std::optional(node) : std::nullopt;

    const auto children = children_of(state);
    if (!children) return std::nullopt;
    for (PlanState* child : *children) {
        auto described = describe(child, node.sources);
        if (!described) return std::nullopt;
        node.children.push_back(std::move(*described));
    }
    return node;
}

std::optional<ScanNode> describe(PlanState* plan) {
    // A serializable transaction needs the executor's predicate locks.
    const EState* executor = plan->state;
    if (IsolationIsSerializable() || executor->es_epq_active != nullptr ||
        !IsMVCCSnapshot(executor->es_snapshot))
        return std::nullopt;
    std::vector<AttrNumber> all(list_length(plan->plan->targetlist));
    std::iota(all.begin(), all.end(), 1);
    return describe(plan, all);
}

std::size_t count_pages(const ScanNode& node) {
    std::size_t pages =
        node.table() != nullptr ? server([&] { return RelationGetNumberOfBlocks(node.table()); }) : 0;
    for (const ScanNode& child : node.children) pages += count_pages(child);
    return pages;
}

// EXPLAIN ANALYZE then shows each node's rows and buffers as if it had run.
void read(const ScanNode& node, HeapReader& reader, const ColumnSet& rows) {
    Instrumentation* instrument = node.state->instrument;
    const std::size_t rows_before = rows.rows();
    if (instrument != nullptr) server([&] { InstrStartNode(instrument); });
    const auto stop_instrument = [&] {
        if (instrument != nullptr) InstrStopNode(instrument, static_cast<double>(rows.rows() - rows_before));
    };
    try {
        if (node.table() != nullptr) reader.read(node.table(), node.sources);
        for (const ScanNode& child : node.children) read(child, reader, rows);
    } catch (const Error&) {
        // The caller may go on to run the plan.
        server(stop_instrument);
        throw;
    }
    server(stop_instrument);
}

}  // namespace

bool is_plain_scan(PlanState* plan) {
    return describe(plan).has_value();
}

void read_plain_scan(PlanState* plan, ColumnSet& rows, ReadProgress progress) {
    const ScanNode scan = describe(plan).value();
    HeapReader reader(plan->state->es_snapshot, count_pages(scan), rows, progress);
    read(scan, reader, rows);
}

}  // namespace shoal::pg
