#include "pg/input/scanning/heap_reader.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <shared_mutex>

#include "core/thread.hpp"
#include "pg/server/exit_callback.hpp"
#include "pg/server/settings.hpp"

extern "C" {
#include "pgstat.h"
#include "utils/guc.h"
#include "utils/rel.h"
}

namespace shoal::pg {
namespace {

// This is the smallest ring that any supported version uses for bulk reads.
constexpr std::size_t ring_pages = 32;
constexpr std::size_t pages_per_task = 4;

// The two groups together take no more than this backend's share of the buffers, so that no number of readers
// can pin them all.
std::size_t pages_per_group(Relation table) {
    const int share = RelationUsesLocalBuffers(table) ? num_temp_buffers / 4 : NBuffers / MaxBackends;
    const std::size_t pages = std::clamp(share / 2, 1, 256);
    return pages < ring_pages ? pages : pages / ring_pages * ring_pages;
}

void count_scan(Relation table, std::size_t rows) {
    server([&] {
        pgstat_count_heap_scan(table);
        if (!pgstat_should_count_relation(table)) return;
#if PG_VERSION_NUM >= 160000
        table->pgstat_info->counts.tuples_returned += static_cast<int64>(rows);
#else
        table->pgstat_info->t_counts.t_tuples_returned += static_cast<int64>(rows);
#endif
    });
}

}  // namespace

HeapReader::HeapReader(Snapshot snapshot, std::size_t pages, ColumnSet& rows, ReadProgress progress)
    : snapshot_(snapshot), total_pages_(pages), rows_(rows), progress_(progress) {}

HeapReader::~HeapReader() {
    for (PageGroup& group : groups_) {
        group.unpin();
        for (BufferAccessStrategy ring : group.rings) FreeAccessStrategy(ring);
    }
}

void HeapReader::PageGroup::unpin() {
    for (; pinned > 0; --pinned) pages[pinned - 1].unpin();
}

void HeapReader::read(Relation table, std::span<const AttrNumber> sources) {
    const std::size_t rows_before = rows_.rows();
    const TupleDeformer deformer(table, sources);
    const BlockNumber blocks = server([&] { return RelationGetNumberOfBlocks(table); });
    const std::size_t group_pages = pages_per_group(table);
    BlockNumber next_block = 0;
    const auto pin_next = [&](PageGroup& group) {
        const BlockNumber first = next_block;
        next_block += std::min<std::size_t>(group_pages, blocks - first);
        pin(group, table, first, next_block);
    };

    pin_next(groups_[0]);
    for (std::size_t turn = 0; groups_[turn].pinned > 0; turn ^= 1) {
        PageGroup& group = groups_[turn];
        make_room(group);
        copy(group, deformer, [&] { pin_next(groups_[turn ^ 1]); });
        group.unpin();
        check_for_interrupts();
        progress_(expected_rows(rows_.rows()));
    }
    count_scan(table, rows_.rows() - rows_before);
}

// As in any sequential scan, a large table passes through rings of buffers and leaves the rest of the cache
// alone. A ring cannot reuse a pinned buffer, so there is one for every few pages that are pinned together.
void HeapReader::pin(PageGroup& group, Relation table, BlockNumber first, BlockNumber end) {
    const std::size_t pages = end - first;
    if (group.pages.size() < pages) group.pages.resize(pages);
    const bool is_large = total_pages_ > static_cast<std::size_t>(NBuffers / 4);
    while (is_large && group.rings.size() * ring_pages < pages)
        group.rings.push_back(server([] { return GetAccessStrategy(BAS_BULKREAD); }));
    server([&] {
        for (std::size_t i = 0; i < pages; ++i) {
            CHECK_FOR_INTERRUPTS();
            group.pages[i].pin(table, first + i, is_large ? group.rings[i / ring_pages] : nullptr, snapshot_);
            ++group.pinned;
        }
    });
}

std::size_t HeapReader::expected_rows(std::size_t rows) const {
    const double share_read = static_cast<double>(pages_read_) / static_cast<double>(total_pages_);
    return static_cast<std::size_t>(static_cast<double>(rows) / std::min(share_read, 1.0));
}

void HeapReader::make_room(PageGroup& group) {
    group.first_rows.assign(1, rows_.rows());
    for (std::size_t i = 0; i < group.pinned; ++i)
        group.first_rows.push_back(group.first_rows.back() + group.pages[i].rows());
    pages_read_ += group.pinned;
    const std::size_t rows = group.first_rows.back();
    check_row_count(rows);
    rows_.reserve(rows, expected_rows(rows));
    rows_.resize(rows);
    const int threads = device_options().threads;
    for (std::size_t c = 0; c < rows_.width(); ++c) rows_[c].prefault(threads);
}

void HeapReader::copy(const PageGroup& group, const TupleDeformer& deformer, FunctionRef<void()> meanwhile) {
    const std::size_t tasks = divide_up(group.pinned, pages_per_task);
    std::atomic<std::size_t> next_task = 0;
    std::shared_mutex copying;
    const auto copy_pages = [&] {
        const std::shared_lock lock(copying);
        for (std::size_t task = next_task++; task < tasks; task = next_task++) {
            const std::size_t begin = task * pages_per_task;
            const std::size_t end = std::min(begin + pages_per_task, group.pinned);
            for (std::size_t i = begin; i < end; ++i)
                deformer.deform(group.pages[i], rows_, group.first_rows[i]);
            for (std::size_t c = 0; c < rows_.width(); ++c)
                rows_[c].copy_borrowed(group.first_rows[begin], group.first_rows[end]);
        }
    };
    // A FATAL error in the buffer manager would release the pins under the threads.
    const auto wait_for_threads = [&] {
        next_task = tasks;
        const std::unique_lock lock(copying);
    };
    const ExitCallback on_fatal_exit(wait_for_threads);

    std::exception_ptr own_failure;
    std::exception_ptr other_failure;
    std::atomic<bool> has_other_failure = false;
    const int threads = static_cast<int>(std::min<std::size_t>(device_options().threads, tasks));
    run_on_thread_pool(threads, [&](int thread) {
        try {
            if (thread == 0) meanwhile();
            copy_pages();
        } catch (...) {
            next_task = tasks;
            if (thread == 0) {
                own_failure = std::current_exception();
            } else if (!has_other_failure.exchange(true)) {
                other_failure = std::current_exception();
            }
        }
    });
    // The backend's own failure comes first, since an error of the server's must not be lost.
    if (own_failure) std::rethrow_exception(own_failure);
    if (other_failure) std::rethrow_exception(other_failure);
}

}  // namespace shoal::pg
