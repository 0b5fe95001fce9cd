// The whole method, for either device.
//
// 1. Beforehand, the host drops unusable fixes (traces.cpp), and builds a network of the roads in reach
// (road_map.cpp).
// 2. The noise is estimated (noise.hpp), and key fixes are chosen and given candidates (keys.hpp).
// 3. Viterbi chooses a state for each key (viterbi.hpp), with one route search a step (route_search.hpp).
// 4. The routes between the chosen states are written out (legs.hpp).
// 5. The other fixes are placed on those routes (placing.hpp).
// 6. The host trims and numbers the pieces (pieces.cpp).
#pragma once

#include "engines/mapmatch/routes/placing.hpp"

namespace shoal::mapmatch {

template <class Device>
MatchedTraces match_on(Device& device, const TraceRequest& request, const SearchTuning& tuning) {
    const Traces& traces = request.traces;
    MatchedTraces result{request.network, {}, {}};

    device.job().enter("loading fixes and roads");
    const NetworkOn<Device> loaded_network(device, *result.network);
    const NetworkView network = loaded_network.view();
    const auto loaded_traces = device.upload(traces.traces);
    const auto loaded_fixes = device.upload(traces.fixes);
    const TracesView view = view_of(traces, loaded_traces.data(), loaded_fixes.data());

    device.job().enter("estimating noise");
    auto errors = estimate_errors(device, network, view);
    const Noise noise{view, errors.data()};
    const Keys<Device> chosen = choose_keys(device, network, noise);
    const std::span<const Key> keys(chosen.keys.data(), chosen.keys.size());
    const auto choices = decode(device, network, keys, tuning, Pruning{});

    device.job().enter("finding routes");
    const Choice* choice = choices.data();
    const auto ends = indices_where(device, keys.size(),
                                    [=] SHOAL_HD(std::size_t i) { return choice[i].state != no_state; });
    const Legs legs{network, keys.data(), choice, ends.data(), static_cast<Index>(ends.size())};
    Routes<Device> routes = find_routes(device, legs, tuning);

    device.job().enter("placing fixes");
    auto spots = filled(device, view.fix_count, Spot{0, 0, no_index});
    Spot* spot = spots.data();
    const Index* starts = routes.starts.data();
    const Visit* visits = routes.visits.data();
    device.for_each(
        legs.count,
        [=] SHOAL_HD(std::size_t leg) {
            place_fixes_after(legs, starts, visits, noise, static_cast<Index>(leg), spot);
        },
        256);

    device.job().enter("collecting pieces");
    result.visits = device.download(std::move(routes.visits));
    collect_pieces(device.host(), traces, device.download(std::move(errors)),
                   device.download(std::move(spots)), result);
    return result;
}

}  // namespace shoal::mapmatch
