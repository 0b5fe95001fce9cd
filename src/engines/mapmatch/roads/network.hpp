// The roads as a graph with a spatial index.
//
// A *link* is a part of a road from one junction to the next. An *arc* is a link with a direction: arc 2i
// drives link i forward, and arc 2i + 1 drives it backward. Links are in the order of their roads' ids, so
// the lower of two arcs wins a tie. A place on a link is given by `along`, the length from the start of its
// whole road, which does not depend on where the road was cut into links.
#pragma once

#include "core/algorithms.hpp"
#include "engines/mapmatch/mapmatch.hpp"
#include "spatial/boxes/box_tree.hpp"

namespace shoal::mapmatch {

using geometry::PackedVector;
using geometry::Position;

struct RoadPlace {
    Position at;
    double along;
};

struct RoadLink {
    std::array<Index, 2> vertices;  // These are its first and its last.
    std::array<Index, 2> nodes;
    std::array<PackedVector, 2> headings;  // These are the directions in which its two arcs set out.
    Index road;
    RoadRules rules;
    // RoadRules::bit_of(mode, is_backward) is set if that mode has a choice of roads at the end of that arc.
    std::uint8_t forks;
    std::array<bool, 2> is_restricted;  // These say whether a turn at the end of each arc is forbidden.
};

// A few consecutive segments of a link, which make one leaf of the index. A segment has the number of its
// first vertex.
struct Stretch {
    Index link;
    Index begin;
    Index end;
};

SHOAL_HD inline Index link_of(ArcId arc) {
    return arc / 2;
}

SHOAL_HD inline bool is_backward(ArcId arc) {
    return arc % 2 == 1;
}

SHOAL_HD inline ArcId opposite(ArcId arc) {
    return arc ^ 1;
}

// Returns how far an arc is driven between two places on it. That is negative if `to` lies behind `from`.
SHOAL_HD inline double advance(ArcId arc, double from, double to) {
    return is_backward(arc) ? from - to : to - from;
}

// Turns are sorted by this number.
SHOAL_HD inline std::uint64_t turn_key(ArcId from, ArcId to) {
    return std::uint64_t{from} << 32 | to;
}

struct NetworkView {
    const RoadPlace* vertices;
    const RoadLink* links;
    const Index* exit_starts;  // The arcs that leave node i, for any mode, start at exits[exit_starts[i]].
    const ArcId* exits;
    const Stretch* stretches;
    spatial::BoxTreeView<3> tree;
    std::span<const std::uint64_t> forbidden_turns;

    SHOAL_HD RoadRules rules(ArcId arc) const { return links[link_of(arc)].rules; }
    SHOAL_HD bool is_open(ArcId arc, Mode mode) const { return rules(arc).is_open(mode, is_backward(arc)); }
    SHOAL_HD bool ends_at_fork(ArcId arc, Mode mode) const {
        return (links[link_of(arc)].forks & RoadRules::bit_of(mode, is_backward(arc))) != 0;
    }
    SHOAL_HD bool is_forbidden(ArcId from, ArcId to) const {
        if (!links[link_of(from)].is_restricted[from % 2]) return false;
        const std::uint64_t turn = turn_key(from, to);
        const std::size_t i = partition_point(std::size_t{0}, forbidden_turns.size(),
                                              [&](std::size_t j) { return forbidden_turns[j] < turn; });
        return i < forbidden_turns.size() && forbidden_turns[i] == turn;
    }

    SHOAL_HD const RoadPlace& start(ArcId arc) const {
        return vertices[links[link_of(arc)].vertices[arc % 2]];
    }
    SHOAL_HD const RoadPlace& end(ArcId arc) const { return start(opposite(arc)); }
    SHOAL_HD Position heading(ArcId arc) const { return links[link_of(arc)].headings[arc % 2].unpacked(); }
    SHOAL_HD Index end_node(ArcId arc) const { return links[link_of(arc)].nodes[1 - arc % 2]; }

    // Returns the segment of a link that holds a place, or the nearest one if the place is beyond an end.
    SHOAL_HD Index segment_at(Index link, double along) const {
        const std::array<Index, 2> ends = links[link].vertices;
        return partition_point(ends[0] + 1, ends[1], [&](Index v) { return vertices[v].along <= along; }) - 1;
    }

    SHOAL_HD Position position_at(Index link, double along) const {
        const Index segment = segment_at(link, along);
        return place_on(segment, share_of(segment, along)).at;
    }

    SHOAL_HD double share_of(Index segment, double along) const {
        const double size = vertices[segment + 1].along - vertices[segment].along;
        return size > 0 ? (along - vertices[segment].along) / size : 0;
    }

    SHOAL_HD double foot_on(Index segment, Position p) const {
        return foot_between(vertices[segment].at, vertices[segment + 1].at, p);
    }

    SHOAL_HD RoadPlace place_on(Index segment, double share) const {
        const RoadPlace& a = vertices[segment];
        const RoadPlace& b = vertices[segment + 1];
        if (share <= 0) return a;
        if (share >= 1) return b;
        return {a.at + share * (b.at - a.at), std::min(b.along, a.along + share * (b.along - a.along))};
    }
};

struct Network {
    struct RoadSummary {
        std::int64_t id;
        double length;
    };

    Surface surface;
    Vector<RoadSummary> roads;
    Vector<Point> points;  // These are the vertices' own coordinates.
    Vector<RoadPlace> vertices;
    Vector<RoadLink> links;
    Vector<Index> exit_starts;
    Vector<ArcId> exits;
    Vector<Stretch> stretches;  // They are in the order of the tree's leaves.
    Vector<geometry::Box<3>> tree_nodes;
    Vector<std::uint64_t> forbidden_turns;  // These are turn_key()s.
};

// Finds the forbidden turns of a network that has its links and exits.
void forbid_turns(Cpu& cpu, std::span<const TurnRestriction> restrictions, Network& network);

// Keeps a network readable on a device.
template <class Device>
struct NetworkOn {
    UploadedTo<Device, RoadPlace> vertices;
    UploadedTo<Device, RoadLink> links;
    UploadedTo<Device, Index> exit_starts;
    UploadedTo<Device, ArcId> exits;
    UploadedTo<Device, Stretch> stretches;
    UploadedTo<Device, geometry::Box<3>> tree_nodes;
    UploadedTo<Device, std::uint64_t> forbidden_turns;
};

template <class Device>
NetworkOn<Device> upload(Device& device, const Network& network) {
    return {device.upload(network.vertices),       device.upload(network.links),
            device.upload(network.exit_starts),    device.upload(network.exits),
            device.upload(network.stretches),      device.upload(network.tree_nodes),
            device.upload(network.forbidden_turns)};
}

// Takes a NetworkOn, or a Network for code on the host.
template <class Arrays>
NetworkView view_of(const Arrays& network) {
    return {network.vertices.data(),
            network.links.data(),
            network.exit_starts.data(),
            network.exits.data(),
            network.stretches.data(),
            {network.tree_nodes.data(), static_cast<Index>(network.stretches.size())},
            {network.forbidden_turns.data(), network.forbidden_turns.size()}};
}

}  // namespace shoal::mapmatch
