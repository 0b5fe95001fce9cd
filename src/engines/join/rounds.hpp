// Runs the searches of a batch on either device, in rounds.
//
// In a round, each probe writes its pairs to a few slots of its own, and notes where it stopped if they fill
// up. The probes that are left get more slots in the next round. So no pair is counted before it is stored,
// the memory is bounded, and the caller can drop a row between two calls.
#pragma once

#include "engines/join/search.hpp"

namespace shoal::join {

// A slot holds an indexed row, and this bit if the pair is undecided.
inline constexpr Index undecided_bit = Index{1} << 31;

template <class T>
void append(Vector<T>& values, Vector<T> more) {
    if (values.empty()) return values.swap(more);
    values.insert(values.end(), more.begin(), more.end());
}

// Adds the pairs to `pairs`, and returns the probes that are not finished.
template <class Device, class Search>
ArrayOn<Device, Probe> run_round(Device& device, Search search, std::span<const Probe> probes, Index quota,
                                 bool stops_at_proof, Pairs& pairs) {
    // The numbers of proven and of undecided pairs are summed together, as the two halves of one word.
    constexpr int half = 32;
    ArrayOn<Device, Index> all_slots(probes.size() * quota);
    ArrayOn<Device, std::uint64_t> starts(probes.size() + 1);
    ArrayOn<Device, Probe> all_rests(probes.size());
    Index* slots = all_slots.data();
    std::uint64_t* start = starts.data();
    Probe* rest = all_rests.data();
    const auto find = [=] SHOAL_HD(std::size_t i) {
        if (i == 0) start[probes.size()] = 0;
        Index found = 0;
        Index undecided = 0;
        bool is_proven_enough = false;
        const Index next = search(probes[i], [&](Index row, bool is_proven) {
            if (found == quota) return false;
            slots[i * quota + found++] = is_proven ? row : row | undecided_bit;
            undecided += is_proven ? 0 : 1;
            is_proven_enough = stops_at_proof && is_proven;
            return !is_proven_enough;
        });
        start[i] = std::uint64_t{undecided} << half | (found - undecided);
        rest[i] = {probes[i].row, is_proven_enough ? no_index : next};
    };
    device.for_each(probes.size(), find, std::clamp<std::size_t>(probes.size() / 256, 1, 256));

    const std::uint64_t totals = device.exclusive_scan(starts);
    ArrayOn<Device, RowPair> all_proven(static_cast<Index>(totals));
    ArrayOn<Device, RowPair> all_undecided(totals >> half);
    RowPair* proven = all_proven.data();
    RowPair* undecided = all_undecided.data();
    device.for_each(probes.size(), [=] SHOAL_HD(std::size_t i) {
        const Index* slot = slots + i * quota;
        for (std::uint64_t at = start[i]; at != start[i + 1]; ++slot) {
            const RowPair pair{probes[i].row, *slot & ~undecided_bit};
            if (pair.indexed == *slot) {
                proven[static_cast<Index>(at++)] = pair;
            } else {
                undecided[at >> half] = pair;
                at += std::uint64_t{1} << half;
            }
        }
    });
    append(pairs.proven, device.download(std::move(all_proven)));
    append(pairs.undecided, device.download(std::move(all_undecided)));
    const auto unfinished = indices_where(device, probes.size(),
                                          [=] SHOAL_HD(std::size_t i) { return rest[i].leaf != no_index; });
    return gather(device, rest, {unfinished.data(), unfinished.size()});
}

template <class Device, class Search>
JoinResult run_rounds(Device& device, const Search& search, const JoinRequest& request) {
    constexpr std::size_t least_quota = 4;
    device.job().enter("finding pairs");
    const auto first_probes = device.upload(request.cursor.probes);
    std::span<const Probe> probes(first_probes.data(), first_probes.size());
    ArrayOn<Device, Probe> unfinished;
    JoinResult result;
    std::size_t quota = request.cursor.quota;
    while (!probes.empty() && 4 * (result.proven.size() + result.undecided.size()) <= request.most_pairs) {
        quota = std::max(least_quota, std::min(quota, request.most_pairs / probes.size()));
        unfinished =
            run_round(device, search, probes, static_cast<Index>(quota), request.stops_at_proof, result);
        probes = {unfinished.data(), unfinished.size()};
        quota *= 8;
    }
    result.cursor = {device.download(std::move(unfinished)), quota, request.cursor.uses_hash};
    return result;
}

template <class Device, int Axes>
JoinResult search_hash(Device& device, const JoinRequest& request, const SideView& streamed,
                       const PointHash<Axes>& points) {
    const auto starts = device.upload(points.starts);
    const auto positions = device.upload(points.positions);
    const auto rows = device.upload(points.rows);
    const HashSearch<Axes> search{request.index.condition.distance,
                                  streamed,
                                  {points.hash, starts.data(), positions.data(), rows.data()},
                                  request.index.globe};
    return run_rounds(device, search, request);
}

template <class Device>
JoinResult search_tree(Device& device, const JoinRequest& request, const SideView& streamed) {
    const JoinIndex& index = request.index;
    const LoadedSide<Device> indexed(device, index.side);
    const auto rows = device.upload(index.rows);
    const auto leaves = static_cast<Index>(rows.size());
    if (index.condition.is_geography) {
        const auto nodes = device.upload(index.globe_nodes);
        const GlobeSearch search{index.condition,        streamed,   indexed.view(), rows.data(),
                                 {nodes.data(), leaves}, index.globe};
        return run_rounds(device, search, request);
    }
    const auto nodes = device.upload(index.nodes);
    const auto strips = device.upload(index.strips);
    const auto copies = device.upload(index.copies);
    const auto shortlists = device.upload(index.shortlists);
    const auto owners = device.upload(index.owners);
    const PlaneSearch search{.condition = index.condition,
                             .streamed = streamed,
                             .indexed = indexed.view(),
                             .rows = rows.data(),
                             .tree = {{nodes.data(), leaves}, data_or_null(strips)},
                             .copies = data_or_null(copies),
                             .grid = index.grid,
                             .shortlists = shortlists.data(),
                             .owners = {index.owner_grid, owners.data()}};
    return run_rounds(device, search, request);
}

void sort_undecided(Cpu& cpu, const JoinRequest& request, Vector<RowPair>& undecided);

template <class Device>
JoinResult join_on(Device& device, const JoinRequest& request) {
    const JoinIndex& index = request.index;
    device.job().enter("loading rows");
    const LoadedSide<Device> streamed(device, request.streamed);
    JoinResult result;
    if (request.cursor.uses_hash && index.plane_hash) {
        result = search_hash(device, request, streamed.view(), *index.plane_hash);
    } else if (request.cursor.uses_hash && index.globe_hash) {
        result = search_hash(device, request, streamed.view(), *index.globe_hash);
    } else {
        result = search_tree(device, request, streamed.view());
    }
    sort_undecided(device.host(), request, result.undecided);
    return result;
}

}  // namespace shoal::join
