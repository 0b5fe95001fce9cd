// The last step of matching, which runs on the host.
#pragma once

#include "engines/mapmatch/fixes/noise.hpp"
#include "engines/mapmatch/search/legs.hpp"

namespace shoal::mapmatch {

// The place on its route that is nearest to a fix.
struct Spot {
    double along;
    double distance;
    Index index;  // This is the place of its arc in the route, or no_index if the fix has no match.
};

// What the device has found.
struct PlacedFixes {
    Vector<RouteArc> route;  // This has all pieces of all trips.
    Vector<Spot> spots;      // There is one for each of Traces::fixes.
    Vector<float> scatters;
    // For each fix, this is the probability that the route is right there. It is empty unless it is wanted.
    Vector<float> support;
};

// Fills a result that has only its network.
void collect_pieces(Cpu& cpu, const Traces& traces, const PlacedFixes& placed, MatchedTraces& result);

// Replaces the values by the non-decreasing ones that are nearest to them in weighted least squares, by
// pooling adjacent violators (Ayer and others, 1955). A value that is in no pool stays exactly as it is.
void make_isotonic(std::span<double> values, std::span<const double> weights);

}  // namespace shoal::mapmatch
