// Describes a match in the terms of the roads that were given.
#include "engines/mapmatch/roads/network.hpp"
#include "engines/mapmatch/routes/pieces.hpp"

namespace shoal::mapmatch {
namespace {

const Network::RoadSummary& road_of(const Network& network, ArcId arc) {
    return network.roads[network.links[link_of(arc)].road];
}

DirectedRoad directed_road_of(const Network& network, ArcId arc) {
    return {road_of(network, arc).id, !is_backward(arc)};
}

Point point_at(const Network& network, ArcId arc, double along) {
    const Index segment = view_of(network).segment_at(link_of(arc), along);
    const double start = network.vertices[segment].along;
    const double length = network.vertices[segment + 1].along - start;
    return point_between(network.surface, network.points[segment], network.points[segment + 1],
                         length > 0 ? (along - start) / length : 0);
}

// Extends a line along an arc, from one place to another. Points that would repeat are left out.
void extend(Vector<Point>& line, const Network& network, ArcId arc, double from, double to) {
    const auto add = [&](Point point) {
        if (line.empty() || !(line.back() == point)) line.push_back(point);
    };
    const NetworkView view = view_of(network);
    const Index first = view.segment_at(link_of(arc), from);
    const Index last = view.segment_at(link_of(arc), to);
    add(point_at(network, arc, from));
    for (Index vertex = first + 1; vertex <= last; ++vertex) add(network.points[vertex]);
    for (Index vertex = first; vertex > last; --vertex) add(network.points[vertex]);
    add(point_at(network, arc, to));
}

}  // namespace

DirectedRoad MatchedTraces::road(std::size_t fix) const {
    return directed_road_of(*network, visits[matches[fix].visit].arc);
}

double MatchedTraces::fraction(std::size_t fix) const {
    const double length = road_of(*network, visits[matches[fix].visit].arc).length;
    return length > 0 ? matches[fix].along / length : 0;
}

Point MatchedTraces::point(std::size_t fix) const {
    return point_at(*network, visits[matches[fix].visit].arc, matches[fix].along);
}

void MatchedTraces::route(std::size_t fix, Vector<DirectedRoad>& roads) const {
    const Match& match = matches[fix];
    roads.clear();
    if (match.previous == no_index) return roads.push_back(road(fix));
    for (Index visit = matches[match.previous].visit + 1; visit <= match.visit; ++visit) {
        if (!stays_on_road(*this, visit)) roads.push_back(directed_road_of(*network, visits[visit].arc));
    }
}

void MatchedTraces::path(std::size_t fix, Vector<Point>& line) const {
    const Match& match = matches[fix];
    line.clear();
    if (match.previous == no_index) return;
    const NetworkView view = view_of(*network);
    double from = matches[match.previous].along;
    for (Index visit = matches[match.previous].visit; visit < match.visit; ++visit) {
        if (visits[visit + 1].entry == Visit::Entry::by_turning_in_place) continue;
        extend(line, *network, visits[visit].arc, from, view.end(visits[visit].arc).along);
        from = view.start(visits[visit + 1].arc).along;
    }
    extend(line, *network, visits[match.visit].arc, from, match.along);
    // A line has at least two points, even if nothing moved.
    if (line.size() == 1) line.push_back(line.front());
}

}  // namespace shoal::mapmatch
