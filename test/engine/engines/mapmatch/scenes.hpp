// Road networks and drives for the tests of map matching. Lengths are in metres, in a plane.
#pragma once

#include <random>
#include <vector>

#include "engines/mapmatch/mapmatch.hpp"

namespace shoal::mapmatch {

// Returns the rules of a road that is open in these directions to all but walkers.
RoadRules open_to_vehicles(Directions directions);

void add_road(Roads& roads, std::int64_t id, const std::vector<Point>& line, RoadRules rules = {});

// Returns a grid of bent streets, with `side` junctions on a side. Some streets are one-way, and some
// missing.
Roads random_town(std::mt19937& random, int side, double block);

struct Drives {
    Vector<Fix> fixes;
    Vector<Index> starts = Vector<Index>(1, 0);

    void add_fix(Point point, double seconds) { fixes.push_back({point, seconds, 0}); }
    void end_trace() { starts.push_back(static_cast<Index>(fixes.size())); }
};

// Drives that are ready to be matched.
struct Scene {
    Scene(const Roads& roads, const Drives& drives, TraceOptions options = {}, int threads = 3) {
        Job job;
        Cpu cpu(job, threads);
        options.surface = roads.surface;
        traces = prepare_traces(cpu, drives.fixes, drives.starts, options);
        network = build_network(cpu, roads, RoadIndex(cpu, roads).roads_in(cpu, reach_of(cpu, *traces)));
    }

    TraceRequest request(std::optional<SearchTuning> tuning = {}, bool wants_confidence = true) const {
        return {network, *traces, wants_confidence, tuning};
    }

    std::shared_ptr<const Traces> traces;
    std::shared_ptr<const Network> network;
};

struct Sampling {
    std::size_t fixes;
    double metres_apart;
    double noise;
};

// Adds a random walk at 10 m/s, which turns back only at a dead end. Returns the road that each fix was taken
// on.
std::vector<DirectedRoad> add_drive(Drives& drives, std::mt19937& random, const Roads& roads,
                                    const Sampling& sampling);

}  // namespace shoal::mapmatch
