#include "pg/plan/join/joined_rows.hpp"

#include <algorithm>

#include "pg/plan/node_state.hpp"
#include "pg/server/memory_context.hpp"
#include "pg/server/nodes.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "optimizer/clauses.h"
}

namespace shoal::pg {
namespace {

const List* list_field(const CustomScan* plan, JoinPlanField field) {
    return static_cast<const List*>(list_nth(plan->custom_private, field));
}

// Batches start small, so that a LIMIT pays for little that it never reads. Under a Gather they grow slowly,
// because a process that takes a large share of the rows also gets all the work that is done on them above.
std::size_t batch_rows(std::size_t earlier_rows, int processes) {
    constexpr std::size_t first_batch = 256;
    constexpr std::size_t rows_per_thread = 1 << 14;
    constexpr std::size_t rows_for_a_gpu = 1 << 20;
    const DeviceOptions options = device_options(processes);
    const bool is_for_gpu = processes == 1 && options.choice == DeviceChoice::gpu;
    return std::clamp(processes == 1 ? 3 * earlier_rows : earlier_rows / 8, first_batch,
                      is_for_gpu ? rows_for_a_gpu : rows_per_thread * options.threads);
}

}  // namespace

JoinedRows::JoinedRows(CustomScanState* node, PlanState* streamed, PlanState* indexed)
    : node_(node->ss),
      plan_(castNode(CustomScan, node->ss.ps.plan)),
      spec_(JoinSpec::from_list(list_field(plan_, join_spec))),
      call_(linitial_node(FuncExpr, plan_->custom_exprs)),
      site_(prepare_call(call_->funcid, node_cast(call_)), &usage_),
      postgis_call_(
          static_cast<FunctionCallInfo>(server([] { return palloc0(SizeForFunctionCallInfo(4)); }))),
      other_conditions_(
          server([&] { return ExecInitQual(list_copy_tail(plan_->custom_exprs, 1), &node_.ps); })),
      streamed_(streamed, spec_.uses_workers[streamed_side]),
      indexed_(indexed, spec_.uses_workers[indexed_side]) {
    InitFunctionCallInfoData(*postgis_call_, site_.function(), static_cast<short>(list_length(call_->args)),
                             call_->inputcollid, nullptr, nullptr);
    if (spec_.predicate == join::Predicate::dwithin && spec_.distance == neither_side) {
        common_distance_ = server([&] { return ExecInitExpr(site_.argument(2), &node_.ps); });
        distance_parameters_ = server([&] { return pull_paramids(site_.argument(2)); });
    }
    for (int i = 0; i < list_length(plan_->custom_scan_tlist); ++i) {
        sources_.push_back({static_cast<JoinSide>(list_nth_int(list_field(plan_, column_sides), i)),
                            list_nth_int(list_field(plan_, column_positions), i)});
    }
}

bool JoinedRows::fetch() {
    for (;; check_for_interrupts()) {
        if (next_pair_ < pairs_.proven.size() + pairs_.undecided.size()) {
            if (try_next_pair()) return true;
        } else if (is_searching_) {
            find_next_pairs();
        } else if (Matches& rows = streamed_matches_; rows.next < rows.end) {
            if (rows.has_match[rows.next++]) continue;
            fill_slot(static_cast<Index>(rows.next - 1 - first_match_), no_index);
            return true;
        } else if (needs_streamed_rows() && !streamed_.has_ended()) {
            read_next_batch();
        } else if (Matches& others = indexed_matches_; others.next < others.end) {
            if (others.has_match[others.next++]) continue;
            fill_slot(no_index, static_cast<Index>(others.next - 1));
            return true;
        } else if (!indexed_.has_ended()) {
            index_next_part();
        } else {
            return false;
        }
    }
}

JoinColumns JoinedRows::columns_of(const JoinInput& input, JoinSide side) const {
    JoinColumns columns{input.size(), input.rows()[geometry_column].values()};
    if (spec_.distance == side) columns.distances = input.rows()[distance_column].values();
    return columns;
}

void JoinedRows::index_next_part() {
    Call call(site_, spec_.processes);
    forget_batch();
    engine_.reset();
    indexed_.read(call, max_rows, shares_for_a_part);
    call.count_rows(indexed_.size());
    most_parts_ = std::max(most_parts_, ++parts_);
    if (common_distance_ != nullptr && parts_ == 1 && indexed_.size() > 0) {
        server([&] {
            distance_.value =
                ExecEvalExprSwitchContext(common_distance_, node_.ps.ps_ExprContext, &distance_.isnull);
        });
    }
    if (indexed_.size() > 0 && !distance_.isnull) {
        const ScratchContext scratch;
        engine_.emplace(call,
                        join::Condition{.predicate = spec_.predicate,
                                        .is_geography = spec_.is_geography,
                                        .distance = DatumGetFloat8(distance_.value)},
                        columns_of(indexed_, indexed_side));
    }
    begin_pass();
}

void JoinedRows::begin_pass() {
    if (needs_streamed_rows()) streamed_.begin_pass(!indexed_.has_ended());
    if (spec_.type == JOIN_RIGHT)
        indexed_matches_ = {Vector<bool>(indexed_.size(), false), 0, indexed_.size()};
}

void JoinedRows::read_next_batch() {
    Call call(site_, spec_.processes);
    forget_batch();
    streamed_.read(call, batch_rows(streamed_.earlier_rows() + streamed_.size(), spec_.processes),
                   shares_for_a_batch);
    const std::size_t rows = streamed_.size();
    if (parts_ == 1) call.count_rows(rows);

    // With several parts, each streamed row needs its bit until the last one.
    Matches& matches = streamed_matches_;
    if (is_index_whole()) matches.has_match.clear();
    first_match_ = is_index_whole() ? 0 : streamed_.earlier_rows();
    if (keeps_unmatched_streamed() || needs_one_match())
        matches.has_match.resize(std::max(matches.has_match.size(), first_match_ + rows), false);
    if (keeps_unmatched_streamed() && indexed_.has_ended()) {
        matches.next = first_match_;
        matches.end = first_match_ + rows;
    }
    if (!engine_ || rows == 0) return;

    const ScratchContext scratch;
    engine_->begin_batch(call, columns_of(streamed_, streamed_side),
                         needs_one_match() && other_conditions_ == nullptr);
    for (Index row = 0; row < rows && needs_one_match() && parts_ > 1; ++row) {
        if (matches.has_match[first_match_ + row]) engine_->finish_row(row);
    }
    call.end_reading();
    is_searching_ = engine_->has_more();
}

void JoinedRows::find_next_pairs() {
    Call call(site_, spec_.processes);
    const ScratchContext scratch;
    pairs_ = {};
    next_pair_ = 0;
    pairs_ = engine_->next_pairs(call);
    is_searching_ = engine_->has_more();
}

void JoinedRows::forget_batch() {
    pairs_ = {};
    is_searching_ = false;
    next_pair_ = streamed_matches_.next = streamed_matches_.end = 0;
}

// Returns true if the pair gives a row.
bool JoinedRows::try_next_pair() {
    const std::size_t i = next_pair_++;
    const bool is_proven = i < pairs_.proven.size();
    const join::RowPair pair = is_proven ? pairs_.proven[i] : pairs_.undecided[i - pairs_.proven.size()];
    if (needs_one_match() && streamed_matches_.has_match[first_match_ + pair.streamed]) return false;
    fill_slot(pair.streamed, pair.indexed);
    if (other_conditions_ != nullptr && !passes_other_conditions()) return false;
    if (!is_proven && !ask_postgis(pair)) return false;

    if (spec_.type == JOIN_RIGHT) {
        indexed_matches_.has_match[pair.indexed] = true;
    } else if (spec_.type != JOIN_INNER) {
        streamed_matches_.has_match[first_match_ + pair.streamed] = true;
    }
    if (needs_one_match() && is_searching_) engine_->finish_row(pair.streamed);
    return spec_.type != JOIN_ANTI;
}

bool JoinedRows::passes_other_conditions() {
    ExprContext* context = node_.ps.ps_ExprContext;
    context->ecxt_scantuple = node_.ss_ScanTupleSlot;
    return server([&] { return ExecQualAndReset(other_conditions_, context); });
}

bool JoinedRows::ask_postgis(join::RowPair pair) {
    const auto value = [&](JoinSide side, JoinColumn column) {
        return side == streamed_side ? streamed_.rows()[column][pair.streamed]
                                     : indexed_.rows()[column][pair.indexed];
    };
    NullableDatum* arguments = postgis_call_->args;
    arguments[0] = value(spec_.first_argument, geometry_column);
    arguments[1] =
        value(spec_.first_argument == streamed_side ? indexed_side : streamed_side, geometry_column);
    arguments[2] = spec_.distance == neither_side ? distance_ : value(spec_.distance, distance_column);
    arguments[3] = not_null(BoolGetDatum(true));  // ST_DWithin for geography takes this as use_spheroid.
    if (arguments[0].isnull || arguments[1].isnull || arguments[2].isnull) return false;

    ++postgis_calls_;
    MemoryContext for_the_row = node_.ps.ps_ExprContext->ecxt_per_tuple_memory;
    reset_if_used(for_the_row);
    const ContextSwitch in_row(for_the_row);
    return server([&] {
        postgis_call_->isnull = false;
        const Datum answer = FunctionCallInvoke(postgis_call_);
        // After a cancel, GEOS gives up and the answer may be wrong.
        CHECK_FOR_INTERRUPTS();
        return !postgis_call_->isnull && DatumGetBool(answer);
    });
}

// A side whose row is no_index gets NULLs.
void JoinedRows::fill_slot(Index streamed, Index indexed) const {
    fill_virtual_slot(node_.ss_ScanTupleSlot, [&](int column) {
        const auto [side, position] = sources_[column];
        if (side == streamed_side && streamed != no_index) return streamed_.rows()[position][streamed];
        if (side == indexed_side && indexed != no_index) return indexed_.rows()[position][indexed];
        return null_datum;
    });
}

bool JoinedRows::restart() {
    const Bitmapset* changed = node_.ps.chgParam;
    const bool keeps_index = is_index_whole() && !bms_overlap(changed, indexed_.parameters()) &&
                             !bms_overlap(changed, distance_parameters_);
    if (!keeps_index) {
        release();
        return true;
    }
    forget_batch();
    streamed_.reset();
    begin_pass();
    return false;
}

void JoinedRows::release() {
    forget_batch();
    engine_.reset();
    streamed_.reset();
    indexed_.reset();
    streamed_matches_ = {};
    indexed_matches_ = {};
    parts_ = 0;
}

}  // namespace shoal::pg
