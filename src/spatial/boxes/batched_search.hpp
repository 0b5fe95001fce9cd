// Runs many searches in parallel and delivers their hits in batches, so that memory does not grow with the
// number of hits.
//
// A first pass counts each query's hits, and a prefix sum gives every hit its position in the output. Each
// batch is a range of those positions, and is filled by running the queries in that range again.
#pragma once

#include <algorithm>
#include <cassert>
#include <span>

#include "core/algorithms.hpp"
#include "core/function_ref.hpp"

namespace shoal::spatial {

struct Hit {
    Index query;
    Index found;
};

// Takes a batch in the device's memory, the batch's number, and the number of batches.
using HitConsumer = FunctionRef<void(std::span<const Hit>, std::size_t, std::size_t)>;

// search(query, emit) must call emit(hit) for each hit, always in the same order, until emit returns false.
// Most queries have a single hit. The first pass keeps it, so that they need not run again.
template <class Device, class Search>
void search_in_batches(Device& device, std::size_t queries, std::size_t batch_size, Search search,
                       HitConsumer consume) {
    assert(batch_size > 0);
    ArrayOn<Device, std::uint64_t> starts(queries + 1);
    ArrayOn<Device, Hit> first_hits(queries);
    std::uint64_t* start = starts.data();
    Hit* first_hit = first_hits.data();
    const auto count = [=] SHOAL_HD(std::size_t query) {
        std::uint64_t hits = 0;
        const auto note = [&](Hit hit) {
            if (hits++ == 0) first_hit[query] = hit;
            return true;
        };
        if (query < queries) search(static_cast<Index>(query), note);
        start[query] = hits;
    };
    device.for_each(queries + 1, count, 64);
    const std::uint64_t total = device.exclusive_scan(starts);

    const auto query_of = [&](std::uint64_t hit) {
        const auto starts_by_then = [&](const std::uint64_t& place) { return device.read(&place) <= hit; };
        return static_cast<std::size_t>(std::partition_point(start, start + queries, starts_by_then) -
                                        start) -
               1;
    };
    ArrayOn<Device, Hit> hits(std::min<std::uint64_t>(total, batch_size));
    Hit* out = hits.data();
    for (std::uint64_t begin = 0; begin < total; begin += batch_size) {
        const std::uint64_t end = std::min<std::uint64_t>(total, begin + batch_size);
        const std::size_t first = begin == 0 ? 0 : query_of(begin);
        const std::size_t last = end == total ? queries - 1 : query_of(end - 1);
        const auto fill = [=] SHOAL_HD(std::size_t i) {
            const auto query = static_cast<Index>(first + i);
            std::uint64_t next = start[query];
            const std::uint64_t limit = start[query + 1] < end ? start[query + 1] : end;
            if (next == limit) return;
            const auto keep = [&](Hit hit) {
                if (next >= begin) out[next - begin] = hit;
                return ++next < limit;
            };
            if (limit - next == 1) {
                keep(first_hit[query]);
            } else {
                search(query, keep);
            }
        };
        constexpr std::size_t hits_per_range = 512;
        const std::size_t searches = last - first + 1;
        device.for_each(searches, fill, divide_up(hits_per_range * searches, end - begin));
        consume({out, end - begin}, begin / batch_size, divide_up(total, batch_size));
    }
}

}  // namespace shoal::spatial
