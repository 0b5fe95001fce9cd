// Runs ShoalShare.
#include <optional>

#include "pg/plan/node_state.hpp"
#include "pg/plan/share/planner.hpp"
#include "pg/plan/share/row_file.hpp"
#include "pg/plan/table/planner.hpp"
#include "pg/plan/window/planner.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

// Takes many rows at once from one of our nodes, where that only passes on columns of its scan slot.
class RunSource {
public:
    explicit RunSource(PlanState* child) : child_(child) {
        if (!IsA(child, CustomScanState) || child->plan->qual != NIL) return;
        for (const TargetEntry* entry : members<TargetEntry>(child->plan->targetlist)) {
            if (!IsA(entry->expr, Var)) return;
            columns_.push_back(castNode(Var, entry->expr)->varattno - 1);
        }
        const CustomScanMethods* kind = castNode(CustomScan, child->plan)->methods;
        pass_ = kind == &window_scan_methods  ? pass_window_rows
                : kind == &table_scan_methods ? pass_table_rows
                                              : nullptr;
    }

    void pass_to(RowFileWriter& writer) const {
        if (pass_ == nullptr) return;
        pass_(castNode(CustomScanState, child_), [&](const RowRun& run) {
            writer.add({run.first, run.end,
                        [&](int column, std::size_t first, std::span<NullableDatum> values,
                            Allocate allocate) { run.fill(columns_[column], first, values, allocate); }});
            if (child_->instrument != nullptr)
                InstrUpdateTupleCount(child_->instrument, static_cast<double>(run.end - run.first));
        });
    }

private:
    PlanState* child_;
    std::vector<int> columns_;
    void (*pass_)(CustomScanState*, TakeRun) = nullptr;
};

class ShareScan {
public:
    ShareScan(CustomScanState* node, int /*flags*/) : node_(node) {}

    void explain(List* /*ancestors*/, ExplainState* /*output*/) const {}

    // Where the Gather cannot have workers, there is no file, and the rows come straight from the child.
    bool fetch() {
        if (reader_) return reader_->fetch(scan_slot());
        const TupleTableSlot* row = next_child_row();
        if (row != nullptr) fill_virtual_slot(scan_slot(), [&](int i) { return slot_value(row, i); });
        return row != nullptr;
    }

    void write(RowFile& file) {
        apply_memory_limit();
        // A Gather that was shut down starts afresh, before its rescan has reached this node.
        if (has_begun_child_) server([&] { ExecReScan(child_of(node_)); });
        RowFileWriter writer(file, scan_slot()->tts_tupleDescriptor);
        const RunSource runs(child_of(node_));
        MemoryContext for_a_row = node_->ss.ps.ps_ExprContext->ecxt_per_tuple_memory;
        while (const TupleTableSlot* row = next_child_row()) {
            {
                const ContextSwitch in_row_memory(for_a_row);
                writer.add(row);
            }
            reset_if_used(for_a_row);
            runs.pass_to(writer);
        }
        writer.close();
    }

    void open(RowFile& file) {
        reader_.emplace(file, scan_slot()->tts_tupleDescriptor, node_->ss.ps.state->es_query_cxt);
    }

    void release() {
        if (reader_) reader_->close();
        reader_.reset();
    }

    void rescan() {
        if (reader_) return reader_->restart();
        rescan_child(node_);
        has_begun_child_ = false;
    }

private:
    TupleTableSlot* scan_slot() const { return node_->ss.ss_ScanTupleSlot; }

    const TupleTableSlot* next_child_row() {
        has_begun_child_ = true;
        return server([&] { return next_deformed_row(child_of(node_)); });
    }

    CustomScanState* node_;
    bool has_begun_child_ = false;
    std::optional<RowFileReader> reader_;
};

using State = NodeState<ShareScan>;

// The Gather has started no worker yet, so the child may use them all for its reading.
void share(CustomScanState* node, ParallelContext* context, void* memory) {
    auto* file = new (memory) RowFile{};
    pg_atomic_init_u64(&file->unclaimed, 0);
    if (context->seg == nullptr) return;
    file->segment = dsm_segment_handle(context->seg);
    SharedFileSetInit(&file->files, context->seg);
    entry([&] {
        State::of(node).write(*file);
        State::of(node).open(*file);
    });
}

void share_again(CustomScanState* /*node*/, ParallelContext* /*context*/, void* memory) {
    pg_atomic_write_u64(&static_cast<RowFile*>(memory)->unclaimed, 0);
}

void join(CustomScanState* node, shm_toc* /*contents*/, void* memory) {
    auto* file = static_cast<RowFile*>(memory);
    SharedFileSetAttach(&file->files, dsm_find_mapping(file->segment));
    entry([&] { State::of(node).open(*file); });
}

Node* create_state(CustomScan* plan) {
    // A worker never starts the child. It has a copy of the plan to itself.
    if (IsParallelWorker()) plan->custom_plans = NIL;
    Node* state = State::create(plan);
    CustomExecMethods& methods = node_cast<State>(state)->methods;
    methods.EstimateDSMCustomScan = [](CustomScanState*, ParallelContext*) { return sizeof(RowFile); };
    methods.InitializeDSMCustomScan = share;
    methods.ReInitializeDSMCustomScan = share_again;
    methods.InitializeWorkerCustomScan = join;
    methods.ShutdownCustomScan = [](CustomScanState* node) { entry([&] { State::of(node).release(); }); };
    return state;
}

}  // namespace

const CustomScanMethods share_scan_methods{"ShoalShare", create_state};

}  // namespace shoal::pg
