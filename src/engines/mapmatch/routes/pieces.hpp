// The last step of matching, which runs on the host.
#pragma once

#include "engines/mapmatch/fixes/traces.hpp"

namespace shoal::mapmatch {

// Where a fix lies on its route.
struct Spot {
    double along;
    double distance;
    Index visit;  // This is no_index if the fix has no match.
};

// Fills result.matches from the usable fixes' spots and standard errors. The result already has its network
// and its visits.
void collect_pieces(Cpu& cpu, const Traces& traces, const Vector<float>& errors, Vector<Spot> spots,
                    MatchedTraces& result);

// Returns true if a visit only drives on along the road of the visit before it, and so enters no new road.
bool stays_on_road(const MatchedTraces& result, Index visit);

}  // namespace shoal::mapmatch
