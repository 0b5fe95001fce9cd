// Describes a match in the terms of the roads that were given.
#include "engines/mapmatch/roads/network.hpp"

namespace shoal::mapmatch {
namespace {

const Network::RoadSummary& road_of(const Network& network, ArcId arc) {
    return network.roads[network.links[link_of(arc)].road];
}

double fraction_of(const Network& network, ArcId arc, double along) {
    const double length = road_of(network, arc).length;
    return length > 0 ? along / length : 0;
}

Point point_at(const Network& network, ArcId arc, double along) {
    const Index segment = view_of(network).segment_at(link_of(arc), along);
    return point_between(network.surface, network.points[segment], network.points[segment + 1],
                         view_of(network).share_of(segment, along));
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

// The way from a place on one passage to a place on a later one.
struct Stint {
    std::span<const Passage> passages;
    double from;
    double to;

    template <class Visitor>
    void for_each_part(const Visitor& visit) const {
        for (const Passage& passage : passages)
            visit(passage.arc, &passage == &passages.front() ? from : passage.from,
                  &passage == &passages.back() ? to : passage.to);
    }

    double length() const {
        double total = 0;
        for_each_part(
            [&](ArcId arc, double begin, double end) { total += std::max(advance(arc, begin, end), 0.0); });
        return total;
    }

    void draw(const Network& network, Vector<Point>& line) const {
        line.clear();
        if (length() > 0)
            for_each_part(
                [&](ArcId arc, double begin, double end) { extend(line, network, arc, begin, end); });
        if (line.size() == 1) line.clear();
    }
};

Stint stint_to(const MatchedTraces& result, std::size_t fix) {
    const Match& last = result.matches[fix];
    const Match& first = last.previous == no_index ? last : result.matches[last.previous];
    return {std::span(result.passages).subspan(first.passage, last.passage - first.passage + 1), first.along,
            last.along};
}

Stint stint_of(const MatchedTraces& result, const Visit& visit) {
    const auto own =
        std::span(result.passages).subspan(visit.passages_begin, visit.passages_end - visit.passages_begin);
    return {own, own.front().from, own.back().to};
}

}  // namespace

double MatchedTraces::fraction(std::size_t fix) const {
    return fraction_of(*network, passages[matches[fix].passage].arc, matches[fix].along);
}

Point MatchedTraces::point(std::size_t fix) const {
    return point_at(*network, passages[matches[fix].passage].arc, matches[fix].along);
}

std::ranges::iota_view<Index, Index> MatchedTraces::route(std::size_t fix) const {
    const Index previous = matches[fix].previous;
    return std::views::iota(previous == no_index ? visit_of(fix) : visit_of(previous) + 1, visit_of(fix) + 1);
}

double MatchedTraces::driven(std::size_t fix) const {
    return stint_to(*this, fix).length();
}

void MatchedTraces::path(std::size_t fix, Vector<Point>& line) const {
    stint_to(*this, fix).draw(*network, line);
}

DirectedRoad MatchedTraces::road(const Visit& visit) const {
    const ArcId arc = passages[visit.passages_begin].arc;
    return {road_of(*network, arc).id, !is_backward(arc)};
}

std::array<double, 2> MatchedTraces::fractions(const Visit& visit) const {
    const Stint stint = stint_of(*this, visit);
    const ArcId arc = stint.passages.front().arc;
    return {fraction_of(*network, arc, stint.from), fraction_of(*network, arc, stint.to)};
}

double MatchedTraces::length(const Visit& visit) const {
    return stint_of(*this, visit).length();
}

void MatchedTraces::path(const Visit& visit, Vector<Point>& line) const {
    stint_of(*this, visit).draw(*network, line);
}

}  // namespace shoal::mapmatch
