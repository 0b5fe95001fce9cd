// The map-matching engine. It finds the likeliest way of each GPS trace along a road network, by Viterbi over
// candidate positions (after Newson and Krumm, ACM GIS 2009). match.hpp lists the steps, and model.hpp has
// the costs. A trace's result depends neither on the device nor on the other traces of its request.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "core/dispatch.hpp"
#include "geometry/position.hpp"
#include "geometry/shapes.hpp"

namespace shoal::mapmatch {

using geometry::PackedVector;
using geometry::Point;
using geometry::Position;
using geometry::Surface;

struct Road {
    std::int64_t id;
    std::array<bool, 2> is_open;        // These are for driving forward and backward.
    std::array<std::int64_t, 2> nodes;  // These are the source and the target, if the roads have nodes.
};

struct Roads {
    Surface surface;
    bool have_nodes = false;       // Without nodes, roads meet wherever they share a vertex.
    Vector<Road> roads{};          // Their order does not matter.
    geometry::ShapeStore lines{};  // Row i has the parts of road i, each with at least two points.

    // Copies some roads from another set.
    void append(Cpu& cpu, const Roads& source, std::span<const Index> chosen);
};

struct Fix {
    Point point;      // A fix that is not on the surface gets no match.
    double seconds;   // This is NaN if the time is unknown.
    double accuracy;  // This is the standard error, or 0 to have it estimated.
};

struct Network;
struct Traces;

// Chooses the usable fixes. trace_starts has one more entry, the number of fixes. With a radius of 0, that
// follows from each fix's accuracy. The fixes must outlive the result.
std::shared_ptr<const Traces> prepare_traces(Cpu& cpu, const Surface& surface, std::span<const Fix> fixes,
                                             std::span<const Index> trace_starts, double radius = 0);

// Returns those of the boxes in which a road could change the traces' matches.
Vector<Index> boxes_in_reach(Cpu& cpu, const Traces& traces, std::span<const geometry::Rectangle> boxes);

// Keeps the roads between requests, and turns as few of them into a routable network as a request needs.
class RoadMap {
public:
    // Roads that are closed both ways or have no parts are left out.
    RoadMap(Cpu& cpu, Roads roads);
    RoadMap(const Surface& surface, bool have_nodes) : roads_{surface, have_nodes} {}

    // Copies the projections of another map's roads.
    void add(Cpu& cpu, const Roads& source);

    const Roads& roads() const { return roads_; }
    // Returns the box of each road.
    std::span<const geometry::Rectangle> boxes(Cpu& cpu);
    // Returns the number of points that the next request may have to turn into a network.
    std::size_t unbuilt_points() const { return whole_ ? 0 : roads_.lines.points.size(); }
    // Returns a network that has at least the roads within the traces' reach.
    std::shared_ptr<const Network> network_around(Cpu& cpu, const Traces& traces);

private:
    Roads roads_;
    Vector<geometry::Rectangle> boxes_;
    std::size_t known_boxes_ = 0;
    std::size_t work_on_extracts_ = 0;  // This is counted in roads that were built.
    std::shared_ptr<const Network> whole_;
};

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
    std::optional<SearchTuning> tuning{};
};

// An arc is a link of the network with a direction. See network.hpp.
using ArcId = Index;

// A route is a list of visits to arcs.
struct Visit {
    enum class Entry : std::uint8_t { starts_piece, at_junction, by_turning_in_place };

    ArcId arc;
    Entry entry;
};

struct Match {
    Index visit;     // This is no_index if the fix has no match.
    Index previous;  // This is the last matched fix before it in its piece, if there is one.
    Index piece;
    double along;  // This is the length of the road from its start to the matched position.
    double distance;
};

struct DirectedRoad {
    std::int64_t id;
    bool is_forward;

    bool operator==(const DirectedRoad&) const = default;
};

// The member functions take a fix that has a match.
struct MatchedTraces {
    std::shared_ptr<const Network> network;
    Vector<Visit> visits;
    Vector<Match> matches;  // There is one for each fix.

    DirectedRoad road(std::size_t fix) const;
    double fraction(std::size_t fix) const;
    Point point(std::size_t fix) const;
    // Replaces `roads` with those that were entered since the previous match.
    void route(std::size_t fix, Vector<DirectedRoad>& roads) const;
    // Replaces `line` with the line that was driven since the previous match. It is empty at a piece's start.
    void path(std::size_t fix, Vector<Point>& line) const;
};

struct MatchSize {
    double fixes;
    double labels_per_search = 0;
    double road_points = 0;
};

Cost estimate(const MatchSize& size);
Cost estimate(const TraceRequest& request);
MatchedTraces solve(Cpu& cpu, const TraceRequest& request);
MatchedTraces solve(Gpu& gpu, const TraceRequest& request);

}  // namespace shoal::mapmatch
