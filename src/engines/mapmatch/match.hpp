// The whole method, for either device. Beforehand, the host has cut the traces into trips, merged their stops
// (fixes/traces.hpp), and built a network of the roads in reach (roads.hpp).
//
// 1. The noise is estimated (fixes/noise.hpp), and key fixes are chosen and given candidates
//    (fixes/keys.hpp).
// 2. Viterbi chooses a state for each key (search/viterbi.hpp), with one route search a step.
// 3. The routes between the chosen states are written out (search/legs.hpp).
// 4. The other fixes are placed on those routes (routes/placing.hpp).
// 5. If the confidence is wanted, the probabilities of all likely ways are summed (search/lattice.hpp).
// 6. The host fits the positions, and lists the pieces and their visits (routes/pieces.cpp).
#pragma once

#include "engines/mapmatch/routes/placing.hpp"
#include "engines/mapmatch/search/lattice.hpp"

namespace shoal::mapmatch {

template <class Device>
PlacedFixes place_fixes(Device& device, const TraceRequest& request, const SearchTuning& tuning,
                        const Pruning& pruning) {
    device.job().enter("loading fixes and roads");
    const NetworkOn<Device> loaded_network = upload(device, *request.network);
    const NetworkView network = view_of(loaded_network);
    const auto loaded_trips = device.upload(request.traces.trips);
    const auto loaded_fixes = device.upload(request.traces.fixes);
    const TripsView trips = view_of(request.traces, loaded_trips.data(), loaded_fixes.data());

    device.job().enter("estimating noise");
    auto scatters = estimate_scatters(device, network, trips);
    const Noise noise{trips, scatters.data()};
    const Keys<Device> chosen = choose_keys(device, network, noise);
    const std::span<const Key> keys(chosen.keys.data(), chosen.keys.size());
    auto scores = run_viterbi(device, network, keys, tuning, pruning);
    const auto choices =
        trace_back(device, scores.data(), static_cast<Index>(keys.size()), tuning.chunk_keys);
    if (!request.wants_confidence) scores = ArrayOn<Device, KeyScores>();

    device.job().enter("finding routes");
    const Choice* choice = choices.data();
    const auto ends = indices_where(device, keys.size(),
                                    [=] SHOAL_HD(std::size_t i) { return choice[i].state != no_state; });
    const Legs legs{network,
                    keys.data(),
                    choice,
                    ends.data(),
                    static_cast<Index>(ends.size()),
                    pruning.keeps_shorter_ways};
    Routes<Device> routes = find_routes(device, legs, tuning);

    device.job().enter("placing fixes");
    auto spots = filled(device, trips.fix_count, Spot{0, 0, no_index});
    Spot* spot = spots.data();
    const Index* starts = routes.starts.data();
    const RouteArc* route = routes.arcs.data();
    device.for_each(
        legs.count,
        [=] SHOAL_HD(std::size_t leg) {
            place_fixes_after(legs, starts, route, noise, static_cast<Index>(leg), spot);
        },
        256);

    Vector<float> support;
    if (request.wants_confidence) {
        device.job().enter("weighing other routes");
        const Lattice lattice =
            find_lattice(device, legs, {scores.data(), scores.size()}, routes, tuning, pruning);
        support = route_support(device.host(), lattice, trips.fix_count);
    }
    return {device.download(std::move(routes.arcs)), device.download(std::move(spots)),
            device.download(std::move(scatters)), std::move(support)};
}

template <class Device>
MatchedTraces match_on(Device& device, const TraceRequest& request, const SearchTuning& tuning) {
    const PlacedFixes placed = place_fixes(device, request, tuning, Pruning{});
    device.job().enter("collecting pieces");
    MatchedTraces result{request.network};
    collect_pieces(device.host(), request.traces, placed, result);
    return result;
}

}  // namespace shoal::mapmatch
