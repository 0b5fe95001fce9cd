#include "pg/input/scanning/worker_reader.hpp"

#include <algorithm>
#include <map>

#include "pg/input/scanning/batch.hpp"
#include "pg/input/scanning/divisible_plan.hpp"
#include "pg/input/table.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "executor/execPartition.h"
#include "executor/nodeSubplan.h"
#include "jit/jit.h"
#include "utils/snapmgr.h"
}

namespace shoal::pg {
namespace {

// Workers take about as long to start as one process takes to read this many times
// min_parallel_table_scan_size. They start together, so an input that pays for any pays for several.
constexpr double least_shares = 3;
// The planner's cost of reading a page of plain rows. Expressions add to it, but PostGIS declares costs that
// are a thousand times too high, so they can only multiply the work by a bounded factor.
constexpr double plain_page_cost = 2;
constexpr double max_cost_factor = 4;
// A bitmap lies in shared memory, of which a container has 64 MB by default, and needs up to three times its
// size while it grows.
constexpr double bitmap_bytes_per_page = 64;
constexpr double max_bitmap_bytes = 16 << 20;

// The functions down to add_counts() call the server without a guard.

// This is all that tells a partial plan from a serial one.
void make_parallel(Plan* scan) {
    scan->parallel_aware = true;
    if (!IsA(scan, BitmapHeapScan)) return;
    // The first input of a bitmap's node allocates the bitmap, which must be in shared memory.
    Plan* bitmap = scan->lefttree;
    while (!IsA(bitmap, BitmapIndexScan)) {
        if (IsA(bitmap, BitmapOr)) castNode(BitmapOr, bitmap)->isshared = true;
        bitmap =
            static_cast<Plan*>(linitial(IsA(bitmap, BitmapOr) ? castNode(BitmapOr, bitmap)->bitmapplans
                                                              : castNode(BitmapAnd, bitmap)->bitmapplans));
    }
    castNode(BitmapIndexScan, bitmap)->isshared = true;
}

Gather* divided_copy(const PlanState* plan, List* packings, int workers) {
    auto* copy = static_cast<Plan*>(copyObjectImpl(plan->plan));
    const Division division = divide(plan->state->es_plannedstmt, copy);
    // A function may have been altered since the plan was found to be divisible.
    if (division.scans == NIL) return nullptr;
    for (Plan* scan : members<Plan>(division.scans)) make_parallel(scan);
    Gather* gather = gather_batches(copy, packings);
    gather->num_workers = workers;
    gather->initParam = bms_copy(copy->extParam);
    for (Plan* node : members<Plan>(division.preparing)) {
        for (const SubPlan* init_plan : members<SubPlan>(std::exchange(node->initPlan, NIL))) {
            for (const int parameter : integers(init_plan->setParam))
                gather->initParam = bms_add_member(gather->initParam, parameter);
        }
    }
    return gather;
}

// Makes a SELECT of the plan, with the tables and the parameters of the whole statement.
PlannedStmt* select_of(const PlannedStmt* whole, Plan* plan) {
    PlannedStmt* select = makeNode(PlannedStmt);
    *select = *whole;
    select->commandType = CMD_SELECT;
    select->planTree = plan;
    select->parallelModeNeeded = true;
    select->hasReturning = select->hasModifyingCTE = false;
    select->resultRelations = select->rowMarks = select->subplans = NIL;
    // Costly work elsewhere in the statement would make each worker compile.
    select->jitFlags = PGJIT_NONE;
    for (Plan* subplan : members<Plan>(whole->subplans))
        select->subplans =
            lappend(select->subplans, subplan != nullptr && subplan->parallel_safe ? subplan : nullptr);
    // The privileges were checked when the statement began, and a statement keeps them until it ends.
    select->rtable = static_cast<List*>(copyObjectImpl(whole->rtable));
#if PG_VERSION_NUM >= 160000
    select->permInfos = NIL;
    for (RangeTblEntry* entry : members<RangeTblEntry>(select->rtable)) entry->perminfoindex = 0;
#else
    for (RangeTblEntry* entry : members<RangeTblEntry>(select->rtable)) entry->requiredPerms = 0;
#endif
    return select;
}

// A parameter may point into the TOAST of a temporary table, which workers cannot read.
Datum fetched(Datum value, bool is_null, Oid type) {
    if (is_null || !OidIsValid(type) || get_typlen(type) != -1) return value;
    return PointerGetDatum(detoast_external_attr(as_varlena(value)));
}

QueryDesc* start(EState* whole, Gather* gather) {
    // An InitPlan may write, so it must run before parallel mode begins.
    ExecSetParamPlanMulti(gather->initParam, GetPerTupleExprContext(whole));
    ParamListInfo given = copyParamList(whole->es_param_list_info);
    for (int i = 0; given != nullptr && i < given->numParams; ++i) {
        ParamExternData& parameter = given->params[i];
        parameter.value = fetched(parameter.value, parameter.isnull, parameter.ptype);
    }
    // Workers take the active snapshot.
    PushActiveSnapshot(whole->es_snapshot);
    QueryDesc* query = CreateQueryDesc(select_of(whole->es_plannedstmt, &gather->plan), whole->es_sourceText,
                                       GetActiveSnapshot(), InvalidSnapshot, None_Receiver, given, nullptr,
                                       whole->es_instrument);
    // This is part of a statement that other extensions have already seen, so their hooks are not called.
    standard_ExecutorStart(query, 0);
    for (int id = -1; (id = bms_next_member(gather->initParam, id)) >= 0;) {
        const ParamExecData& parameter = whole->es_param_exec_vals[id];
        const Oid type = list_nth_oid(whole->es_plannedstmt->paramExecTypes, id);
        query->estate->es_param_exec_vals[id] = {nullptr, fetched(parameter.value, parameter.isnull, type),
                                                 parameter.isnull};
    }
    return query;
}

void end(QueryDesc* query) {
    standard_ExecutorFinish(query);
    standard_ExecutorEnd(query);
    FreeQueryDesc(query);
    PopActiveSnapshot();
}

// EXPLAIN ANALYZE then shows the plan as it would under a Gather, with a loop for each process.
void add_counts(PlanState* plan, PlanState* copy) {
    if (plan->instrument == nullptr) return;
    std::map<int, Instrumentation*> counts;
    server([&] {
        for_each_state(copy, [&](PlanState* node) { counts[node->plan->plan_node_id] = node->instrument; });
        for_each_state(plan, [&](PlanState* node) {
            Instrumentation* added = counts[node->plan->plan_node_id];
            if (added == nullptr) return;
            InstrEndLoop(added);
            InstrAggNode(node->instrument, added);
        });
    });
}

struct RowReceiver {
    static bool receive(TupleTableSlot* row, DestReceiver* self) {
        slot_getallattrs(row);
        return entry([&] { return reinterpret_cast<RowReceiver*>(self)->take(row); });
    }

    DestReceiver base{receive, [](DestReceiver*, int, TupleDesc) {}, [](DestReceiver*) {},
                      [](DestReceiver*) {}, DestNone};
    TakeRow take;
};

}  // namespace

void run_query(ExecutorRun_hook_type run, QueryDesc* query, TakeRow take) {
    RowReceiver receiver{.take = take};
    const Override to_receiver(query->dest, &receiver.base);
    const auto from_start = scans_from_start();
#if PG_VERSION_NUM >= 180000
    server([&] { run(query, ForwardScanDirection, 0); });
#else
    server([&] { run(query, ForwardScanDirection, 0, true); });
#endif
}

bool WorkerReader::pays() {
    // Under a cursor the user may change, and each process would check the right to call the plan's
    // functions.
    if (max_parallel_workers_per_gather == 0 || !IsUnderPostmaster || IsParallelWorker() ||
        GetUserId() != user_ || plan_->state->es_epq_active != nullptr)
        return false;
    if (!workers_) workers_ = server([&] { return count_workers(); });
    return *workers_ > 0;
}

// This calls the server without a guard. It looks at the plan's state, which lacks the partitions that were
// pruned.
int WorkerReader::count_workers() {
    const List* scans = divide(plan_->state->es_plannedstmt, plan_->plan).scans;
    double read = 0;  // These two are in pages' worth of rows.
    double toasted = 0;
    double bitmap_bytes = 0;
    int alternatives = 1;
    for_each_state(plan_, [&](PlanState* node) {
        // A parameter most likely leaves one partition.
        if (IsA(node, AppendState)) {
            const AppendState* parts = castNode(AppendState, node);
            if (parts->as_prune_state != nullptr && parts->as_prune_state->do_exec_prune)
                alternatives = std::max(alternatives, parts->as_nplans);
        }
        if (!list_member_ptr(scans, node->plan)) return;
        const TableSize size = size_of_table(node_cast<ScanState>(node)->ss_currentRelation->rd_id);
        const auto share_of = [&](const Plan* step) {
            return std::min(step->plan_rows / std::max(size.rows, 1.0), 1.0);
        };
        const Plan* bitmap = node->plan->lefttree;
        read += size.pages * (bitmap != nullptr ? share_of(bitmap) : 1);
        toasted += size.toast_pages * share_of(node->plan);
        if (bitmap != nullptr)
            bitmap_bytes +=
                std::min(std::min(bitmap->plan_rows, size.pages) * bitmap_bytes_per_page, 1024.0 * work_mem);
        tables_.push_back({node->plan->plan_node_id, std::exchange(pages_, pages_ + size.pages)});
    });
    const double work = std::clamp(plan_->plan->total_cost / plain_page_cost, read, read * max_cost_factor);
    const double shares = (work + toasted) / alternatives / std::max(min_parallel_table_scan_size, 1);
    if (shares < least_shares || bitmap_bytes > max_bitmap_bytes) return 0;
    return static_cast<int>(std::min<double>(
        {shares, pages_ - 1, device_options().threads - 1.0, static_cast<double>(max_parallel_workers)}));
}

double WorkerReader::share_before(int scan, BlockNumber page) const {
    const auto table = std::ranges::lower_bound(tables_, scan, {}, &TableShare::scan);
    return table == tables_.end() ? 1 : std::min((table->first_page + page + 1) / pages_, 1.0);
}

std::optional<ColumnSet> WorkerReader::read(Call& call, std::span<const Packing> packings, std::size_t memory,
                                            FunctionRef<void(const ReadProgress&)> progress) {
    BatchCollector batches(ExecGetResultType(plan_));
    bool is_whole = true;
    double farthest = 0;
    double expected_rows = 0;
    const auto take = [&](const TupleTableSlot* row) {
        const NullableDatum batch = slot_value(row, 0);
        is_whole = !batch.isnull && fits_in_memory([&] {
            const auto earlier_rows = static_cast<double>(batches.rows());
            const Place place = batches.add(batch.value);
            // Batches arrive in any order. If one starts on a later page than all others so far, their rows
            // all lie on the pages before it.
            if (const double share = share_before(place.scan, place.page); share > farthest) {
                farthest = share;
                expected_rows = earlier_rows / share;
            }
            progress(
                {batches.rows(), expected_rows, [&](std::size_t column) { return batches.sample(column); }});
        });
        return is_whole = is_whole && batches.bytes() <= memory && batches.rows() <= max_rows / 2;
    };

    // This outlives an error, so that the abort can still shut down the workers.
    MemoryContext own_memory = new_context(plan_->state->es_query_cxt, "pg_shoal workers");
    int launched = 0;
    {
        const ContextSwitch in_own_memory(own_memory);
        QueryDesc* query = server([&]() -> QueryDesc* {
            List* columns = NIL;
            for (const Packing packing : packings) columns = lappend_int(columns, static_cast<int>(packing));
            Gather* gather = divided_copy(plan_, columns, workers_.value());
            return gather != nullptr ? start(plan_->state, gather) : nullptr;
        });
        is_whole = query != nullptr;
        if (query != nullptr) {
            run_query(standard_ExecutorRun, query, take);
            launched = castNode(GatherState, query->planstate)->nworkers_launched;
            if (is_whole) add_counts(plan_, query->planstate);
            server([&] { end(query); });
        }
    }
    server([&] { MemoryContextDelete(own_memory); });

    std::optional<ColumnSet> rows;
    if (is_whole && fits_in_memory([&] { rows = batches.finish(call); })) {
        call.note_reader(launched > 0 ? Reader::workers : Reader::executor);
    } else {
        // A rescan would most likely fail in the same way.
        workers_ = 0;
    }
    return rows;
}

}  // namespace shoal::pg
