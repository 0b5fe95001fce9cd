// The usable fixes, as the devices read them. Those that are not on the surface are left out, and so are lone
// spikes that no vehicle could have driven.
#pragma once

#include "core/algorithms.hpp"
#include "engines/mapmatch/mapmatch.hpp"

namespace shoal::mapmatch {

struct Trace {
    Index begin;
    Index end;
    double reach;  // No road that is farther than this from all of the trace's fixes is ever looked at.
};

struct TraceFix {
    Position at;
    double seconds;
    float accuracy;
    Index trace;
};

struct Traces {
    Surface surface;
    std::span<const Fix> given;
    double radius;
    Vector<Trace> traces;
    Vector<TraceFix> fixes;
    Vector<Index> rows;  // Usable fix i is given[rows[i]].
};

struct TracesView {
    const Trace* traces;
    const TraceFix* fixes;
    Index trace_count;
    Index fix_count;
    double radius;

    SHOAL_HD const Trace& trace_of(std::size_t fix) const { return traces[fixes[fix].trace]; }
};

inline TracesView view_of(const Traces& traces, const Trace* loaded_traces, const TraceFix* loaded_fixes) {
    return {loaded_traces, loaded_fixes, static_cast<Index>(traces.traces.size()),
            static_cast<Index>(traces.fixes.size()), traces.radius};
}

// Cuts each trace into blocks of at most `size` fixes, and returns the first fix of each block.
template <class Device>
ArrayOn<Device, Index> block_starts(Device& device, TracesView traces, Index size) {
    return indices_where(device, traces.fix_count, [=] SHOAL_HD(std::size_t i) {
        return (static_cast<Index>(i) - traces.trace_of(i).begin) % size == 0;
    });
}

}  // namespace shoal::mapmatch
