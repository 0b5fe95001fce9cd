// The fixes as the devices read them.
//
// A trace is cut into *trips* where its time jumps, and each trip is matched by itself. Some fixes are left
// out: those that are not on the surface, coarse ones, spikes, and all but the first of a stop. They *follow*
// the fix before them, and get their positions from it and the next (routes/pieces.cpp).
#pragma once

#include "core/algorithms.hpp"
#include "engines/mapmatch/mapmatch.hpp"

namespace shoal::mapmatch {

using geometry::Position;

struct Trip {
    Index begin;
    Index end;
    Index rows_end;  // This is where the followers of its last fix end in Traces::rows.
    Index trace;
    Mode mode;
    double metre;  // This is the length of a metre.
    double reach;  // No road that is farther than this from all of the trip's fixes is ever looked at.
};

struct TripFix {
    Position at;  // For a stop, this is the mean of its fixes.
    double seconds;
    float accuracy;
    float jitter;
    Index trip;
    Index row;             // This is its place in Traces::rows.
    float stop_seconds;    // A stop ends this long after `seconds`.
    std::uint16_t count;   // A stop stands for more fixes than one.
    bool jitter_is_noise;  // Otherwise, bends between the fixes may add to it.

    SHOAL_HD double last_seconds() const { return seconds + stop_seconds; }
};

struct Traces {
    std::span<const Fix> given;
    TraceOptions options;
    Vector<Index> rows{};  // These are the given fixes, in the order in which they are matched.
    Vector<Trip> trips{};
    Vector<TripFix> fixes{};
};

struct TripsView {
    const Trip* trips;
    const TripFix* fixes;
    Index trip_count;
    Index fix_count;
    double radius;
    double max_speed;

    SHOAL_HD const Trip& trip_of(std::size_t fix) const { return trips[fixes[fix].trip]; }
};

inline TripsView view_of(const Traces& traces, const Trip* loaded_trips, const TripFix* loaded_fixes) {
    return {loaded_trips,
            loaded_fixes,
            static_cast<Index>(traces.trips.size()),
            static_cast<Index>(traces.fixes.size()),
            traces.options.radius,
            traces.options.max_speed};
}

inline TripsView view_of(const Traces& traces) {
    return view_of(traces, traces.trips.data(), traces.fixes.data());
}

// Cuts each trip into blocks of at most `size` fixes, a power of two, and returns the first fix of each
// block.
template <class Device>
ArrayOn<Device, Index> block_starts(Device& device, TripsView trips, Index size) {
    assert(std::has_single_bit(size));
    return indices_where(device, trips.fix_count, [=] SHOAL_HD(std::size_t i) {
        const Trip& trip = trips.trip_of(i);
        return i < trip.end && ((static_cast<Index>(i) - trip.begin) & (size - 1)) == 0;
    });
}

// Gives each fix its jitter. Moves the first fix of each stop to its mean, and clears the flags of the
// others.
void merge_stops(Cpu& cpu, Traces& traces, std::span<std::uint8_t> is_kept);

// Judges each trip's mode from its speeds.
Mode mode_of(const Cpu& cpu, std::span<const TripFix> trip, double metre);

}  // namespace shoal::mapmatch
