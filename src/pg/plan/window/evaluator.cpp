#include "pg/plan/window/evaluator.hpp"

#include <algorithm>

#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

using Scope = WindowFunction::Scope;

// A larger partition can keep all threads busy by itself.
constexpr std::size_t max_rows_side_by_side = 1 << 15;
// Fewer rows than this are solved before threads would have started.
constexpr std::size_t min_rows_side_by_side = 1 << 10;
// Groups start small and grow by this factor, so that a LIMIT does not pay for many partitions that it never
// reads.
constexpr std::size_t group_growth = 8;
constexpr std::size_t max_group_partitions = 1 << 14;
// Alone, a partition of up to this size spends most of its time on the GPU in starting kernels.
constexpr std::size_t max_joined_rows = 1 << 17;
// Smaller partitions are left to the CPU, where they need little or no index.
constexpr std::size_t min_joined_rows = 1 << 11;

// Joining costs up to twice the work. On the CPU, that can pay only where each thread would have fewer rows
// than this.
constexpr std::size_t min_rows_per_thread = 1 << 12;

bool joining_pays(std::size_t partition_rows) {
    const DeviceOptions options = device_options();
    const bool has_gpu = options.choice == DeviceChoice::gpu ||
                         (options.choice == DeviceChoice::automatic && holds_gpu_context(options.gpu.id));
    return has_gpu ? partition_rows >= min_joined_rows
                   : partition_rows > max_rows_side_by_side &&
                         partition_rows < min_rows_per_thread * options.threads;
}

}  // namespace

Evaluator::Evaluator(CustomScanState* node, int number, const WindowSite& site, SortedInput& input)
    : NodeCall(node, number, site, Registered<MakeWindowFunction>::planned(site.function()->fn_oid)),
      input_(input) {
    input.add_reader(*this, columns());
    for (int i = 0; i < std::ssize(columns()); ++i) {
        if (columns()[i] != not_from_child) add_varying(i, input.layout(columns()[i]));
    }
}

Block Evaluator::load(std::size_t first, std::size_t end) {
    const Block block{first, 0, constants()};
    if (input_.is_in_memory()) return input_.with_columns(block, end, columns());
    const TupleTableSlot* slot = nullptr;
    std::size_t fetched = end;
    return with_copies(block, end, [&](std::size_t row, int argument) {
        if (std::exchange(fetched, row) != row) slot = input_.spilled_row(row);
        return slot_value(slot, columns()[argument]);
    });
}

Cost Evaluator::forecast(const Outlook& outlook) {
    const double bytes = columns()[0] != not_from_child ? outlook.bytes_per_value[columns()[0]] : 0;
    const bool is_joined = function().can_join_partitions() && outlook.partition_rows >= min_joined_rows;
    if (is_joined || function().scope() != Scope::partition) return function().forecast(outlook.rows, bytes);
    const double partitions = outlook.rows / outlook.partition_rows;
    if (partitions > 1 && outlook.partition_rows <= max_rows_side_by_side) return {};
    const Cost each = function().forecast(outlook.partition_rows, bytes);
    return {each.cpu_seconds * partitions, each.gpu_seconds * partitions,
            each.gpu_float8_seconds * partitions, each.max_threads};
}

void Evaluator::advance_to(std::size_t row) {
    open({}, row);
    if (!ahead_.empty() && ahead_.front().rows > 0) {
        open(std::move(ahead_.front()), row);
        return ahead_.pop_front();
    }
    if (!ahead_.empty()) ahead_.pop_front();

    const auto pinned = input_.pin();
    Call call(site());
    const ScratchContext scratch;
    const std::size_t partition = input_.partition_of(row);
    if (partition >= attempted_end_ && row == input_.partition_start(partition)) {
        solve_ahead(call, partition);
        if (!ahead_.empty()) return advance_to(row);
    }
    solve_alone(call, row);
}

bool Evaluator::solves_together(std::size_t first) {
    return function().scope() != Scope::partition ||
           (function().can_join_partitions() && joining_pays(input_.partition_size(first)));
}

std::size_t Evaluator::group_end(std::size_t first, std::size_t largest) {
    const std::size_t limit = std::min(first + group_limit_, input_.partitions());
    if (function().scope() != Scope::partition) return limit;
    std::size_t end = first;
    while (end < limit && input_.partition_size(end) <= largest) ++end;
    return end;
}

void Evaluator::solve_ahead(Call& call, std::size_t first) {
    const bool is_side_by_side = !solves_together(first);
    std::size_t end = is_side_by_side && !call.can_run_side_by_side()
                          ? first
                          : group_end(first, is_side_by_side ? max_rows_side_by_side : max_joined_rows);
    group_limit_ = std::min(group_limit_ * group_growth, max_group_partitions);
    if (end <= first + 1) return;

    const std::size_t first_row = input_.partition_start(first);
    const Block block = block_at(first_row, input_.partition_start(end));
    if (block.end() < input_.partition_start(end)) end = input_.partition_of(block.end());
    if (end <= first + 1) return;
    attempted_end_ = end;
    if (!is_side_by_side) {
        solve_together(call, block.slice(first_row, input_.partition_start(end)), first, end);
    } else if (input_.partition_start(end) - first_row >= min_rows_side_by_side) {
        solve_side_by_side(call, block, first, end);
    }
}

void Evaluator::solve_side_by_side(Call& call, const Block& block, std::size_t first, std::size_t end) {
    ahead_.resize(end - first);
    call.run_side_by_side(end - first, [&](Call& own, std::size_t i) {
        Rows rows(block.slice(input_.partition_start(first + i), input_.partition_start(first + i + 1)));
        ahead_[i] = function().solve(own, rows);
    });
    std::size_t rows = 0;
    for (const WindowResult& result : ahead_) rows += result.rows;
    call.count_rows(rows);
}

void Evaluator::solve_together(Call& call, const Block& block, std::size_t first, std::size_t end) {
    try {
        Rows rows(block, input_.later_starts().subspan(first, end - first - 1));
        ahead_.push_back(function().solve(call, rows));
    } catch (const Error&) {
        return;
    }
    call.count_rows(ahead_.back().rows);
    attempted_end_ = first;
}

void Evaluator::solve_alone(Call& call, std::size_t row) {
    const std::size_t partition = input_.partition_of(row);
    const std::size_t start = input_.partition_start(partition);
    const std::size_t first = function().scope() == Scope::rows ? row : start;
    Rows rows(*this, first, input_.partition_start(partition + 1), first - start);
    open(function().solve(call, rows), first);
    call.count_rows(solved_end() - first);
}

void Evaluator::reset() {
    open({}, 0);
    attempted_end_ = 0;
    ahead_.clear();
    release();
}

}  // namespace shoal::pg
