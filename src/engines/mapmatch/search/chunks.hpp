// Runs a recurrence in parallel, although each of its chunks depends on the one before it.
//
// Each chunk first runs from a guess. Then every chunk whose predecessor ended otherwise is repeated. One
// repeat is usually enough, because the best ways soon forget their past (Maleki, Musuvathi and Mytkowicz,
// PPoPP 2014). When no chunk is left to repeat, the result is exactly that of one run from start to end.
//
// Between two long parallel roads the past is not forgotten, and a correction would move on by only one chunk
// a round. So each round gives a thread more consecutive chunks, and the number of rounds is logarithmic.
#pragma once

#include "core/algorithms.hpp"

namespace shoal::mapmatch {

// A Pass has two members. catch_up(chunk) takes over the end of the chunk before it, and returns true if the
// chunk is out of date. run(chunk, ...) brings it up to date if it is not, and returns false if it could not
// finish.
template <class Pass>
struct ChunkGroups {
    Pass pass;
    Index chunk_count;
    Index group_size;

    SHOAL_HD Index end_of(Index group) const { return std::min(chunk_count, (group + 1) * group_size); }

    SHOAL_HD bool catch_up(Index group) const {
        bool is_out_of_date = false;
        for (Index chunk = std::max(group * group_size, Index{1}); chunk < end_of(group); ++chunk)
            is_out_of_date |= pass.catch_up(chunk);
        return is_out_of_date;
    }

    // The first chunk may not look at the one before it, which belongs to another thread.
    template <class... Space>
    SHOAL_HD bool operator()(Index group, Space&... space) const {
        for (Index chunk = group * group_size; chunk < end_of(group); ++chunk) {
            if (chunk > group * group_size) pass.catch_up(chunk);
            if (!pass.run(chunk, space...)) return false;
        }
        return true;
    }
};

template <class Device, class Pass>
ArrayOn<Device, Index> groups_out_of_date(Device& device, ChunkGroups<Pass> groups) {
    return indices_where(device, divide_up(groups.chunk_count, groups.group_size),
                         [=]
                         SHOAL_HD(std::size_t group) { return groups.catch_up(static_cast<Index>(group)); });
}

// run_each(groups, pending) must call groups(group, ...) for each of the pending groups, until that returns
// true.
template <class Device, class Pass, class RunEach>
void run_in_chunks(Device& device, const Pass& pass, Index chunk_count, const RunEach& run_each) {
    constexpr Index growth = 4;
    constexpr int rounds_of_single_chunks = 3;
    ChunkGroups<Pass> groups{pass, chunk_count, 1};
    auto pending = indices(device, chunk_count);
    for (int round = 1; !pending.empty(); ++round) {
        run_each(groups, std::move(pending));
        if (round >= rounds_of_single_chunks)
            groups.group_size = std::min(growth * groups.group_size, chunk_count);
        pending = groups_out_of_date(device, groups);
    }
}

}  // namespace shoal::mapmatch
