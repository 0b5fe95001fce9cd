// The map-matching engine. It finds the likeliest way of each GPS trace along a road network, by Viterbi over
// candidate positions (after Newson and Krumm, ACM GIS 2009). match.hpp lists the steps, and model.hpp has
// the costs. A trace's result depends neither on the device nor on the other traces of its request.
//
// A caller prepares the traces, builds a network of the roads in their reach (roads.hpp), and then solves.
// Lengths are in metres on a spheroid, and otherwise in the unit of the plane.
#pragma once

#include <optional>
#include <ranges>

#include "core/dispatch.hpp"
#include "engines/mapmatch/roads.hpp"

namespace shoal::mapmatch {

struct Fix {
    Point point;      // A fix that is not on the surface gets no match.
    double seconds;   // This is NaN if the time is unknown.
    double accuracy;  // This is the standard error, or 0 to have it estimated.
};

// How long a metre on the ground is in the coordinates of a plane.
struct PlaneScale {
    double metre = 1;
    // In Mercator's projection, that length grows by the factor cosh(y / mercator_radius).
    double mercator_radius = infinity;

    double metre_at(Point point) const;
};

struct TraceOptions {
    Surface surface{};
    PlaneScale scale{};
    double radius = 0;           // With 0, it follows from each fix's accuracy.
    std::optional<Mode> mode{};  // Without one, it is judged from the speeds.
    double max_speed = 0;        // This is in metres a second. With 0, it follows from the speeds.
    double max_gap = 600;        // This is in seconds.
    bool sorts_by_time = false;  // Otherwise, time that runs backwards starts a new piece.
};

struct Traces;

// trace_starts has one more entry, the number of fixes. The fixes must outlive the result.
std::shared_ptr<const Traces> prepare_traces(Cpu& cpu, std::span<const Fix> fixes,
                                             std::span<const Index> trace_starts,
                                             const TraceOptions& options);

// Returns boxes outside of which no road can change the traces' matches.
Vector<Rectangle> reach_of(Cpu& cpu, const Traces& traces);

// How the work is cut up. It never changes the result.
struct SearchTuning {
    Index chunk_keys;       // One thread runs Viterbi over this many key fixes.
    Index search_labels;    // A route search starts with room for this many. It is a power of two.
    std::size_t workers;    // These are the CPU's threads, or the GPU's warps.
    std::size_t lanes = 1;  // A worker can run this many route searches at once.
};

struct TraceRequest {
    std::shared_ptr<const Network> network;  // It has at least the roads within the traces' reach.
    const Traces& traces;
    bool wants_confidence = false;
    std::optional<SearchTuning> tuning{};
};

// An arc is a link of the network with a direction. See network.hpp.
using ArcId = Index;

// The part of an arc that was driven. Places on it are lengths from the start of its road.
struct Passage {
    ArcId arc;
    Index visit;
    double from;
    double to;
    double mileage;  // This is the reading at `from` of a meter that runs along the piece.
};

// A whole stay on one road. Its times are NaN if they are unknown.
struct Visit {
    Index passages_begin;
    Index passages_end;
    double entered_at;
    double left_at;
};

struct Match {
    Index passage;   // This is no_index if the fix has no match.
    Index previous;  // This is the last matched fix before it in its piece, if there is one.
    Index piece;
    float confidence;  // This is 0 unless it was asked for.
    double along;      // This is the length of the road from its start to the matched position.
    double distance;
};

struct DirectedRoad {
    std::int64_t id;
    bool is_forward;

    bool operator==(const DirectedRoad&) const = default;
};

// The passages of a piece are consecutive, and so are its visits. There may be unused ones between pieces.
struct MatchedTraces {
    std::shared_ptr<const Network> network;
    Vector<Match> matches{};  // There is one for each fix.
    Vector<Passage> passages{};
    Vector<Visit> visits{};

    // These take a fix that has a match.
    Index visit_of(std::size_t fix) const { return passages[matches[fix].passage].visit; }
    double fraction(std::size_t fix) const;
    Point point(std::size_t fix) const;
    // Returns the visits that began since the previous match.
    std::ranges::iota_view<Index, Index> route(std::size_t fix) const;
    // Returns the length that was driven since the previous match.
    double driven(std::size_t fix) const;
    // Replaces `line` with that way. It is empty if the position did not move.
    void path(std::size_t fix, Vector<Point>& line) const;

    DirectedRoad road(const Visit& visit) const;
    // Returns the fractions at which the visit begins and ends.
    std::array<double, 2> fractions(const Visit& visit) const;
    double length(const Visit& visit) const;
    // Replaces `line` with the visit's way. It is empty if that has no length.
    void path(const Visit& visit, Vector<Point>& line) const;
};

struct MatchSize {
    double fixes;
    double labels_per_search = 0;
    double road_points = 0;
    bool wants_confidence = false;
};

Cost estimate(const MatchSize& size);
Cost estimate(const TraceRequest& request);
MatchedTraces solve(Cpu& cpu, const TraceRequest& request);
MatchedTraces solve(Gpu& gpu, const TraceRequest& request);

}  // namespace shoal::mapmatch
