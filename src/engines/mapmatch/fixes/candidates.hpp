// Finds the places on the roads that are nearest to a fix.
#pragma once

#include "engines/mapmatch/search/step.hpp"
#include "spatial/top_k.hpp"

namespace shoal::mapmatch {

SHOAL_HD inline double squared_distance(const geometry::Box<3>& box, Position p) {
    const auto gap = [&](int d, double x) { return x - std::max(box.low[d], std::min(x, box.high[d])); };
    const Position way{gap(0, p.x), gap(1, p.y), gap(2, p.z)};
    return dot(way, way);
}

// Calls visit(link, place, squared distance) wherever the distance from p along a link has a local minimum
// within the radius. A link that winds past p twice thus has two. `visit` may lower the squared radius.
template <class Visitor>
SHOAL_HD void for_each_closest_place(const NetworkView& network, Position p, const double& squared_radius,
                                     Visitor visit) {
    network.tree.search(
        [&](const geometry::Box<3>& box, spatial::BoxTreeView<3>::Range /*leaves*/) {
            return squared_distance(box, p) <= squared_radius;
        },
        [&](Index leaf) {
            const Stretch stretch = network.stretches[leaf];
            const std::array<Index, 2> ends = network.links[stretch.link].vertices;
            bool was_approaching = stretch.begin == ends[0] || network.foot_on(stretch.begin - 1, p) >= 1;
            for (Index segment = stretch.begin; segment < stretch.end; ++segment) {
                const double foot = network.foot_on(segment, p);
                const bool is_minimum = foot >= 1 ? segment + 1 == ends[1] : foot > 0 || was_approaching;
                was_approaching = foot >= 1;
                if (!is_minimum) continue;
                const RoadPlace place = network.place_on(segment, foot);
                const double squared = dot(place.at - p, place.at - p);
                if (squared <= squared_radius) visit(stretch.link, place, squared);
            }
            return true;
        });
}

// Returns infinity if no road that suits the mode is within the radius.
SHOAL_HD inline double distance_to_roads(const NetworkView& network, Position p, Mode mode, double radius) {
    double squared_radius = radius * radius;
    bool is_found = false;
    for_each_closest_place(network, p, squared_radius,
                           [&](Index link, const RoadPlace& /*place*/, double squared) {
                               if (!network.links[link].rules.suits(mode)) return;
                               squared_radius = squared;
                               is_found = true;
                           });
    return is_found ? std::sqrt(squared_radius) : infinity;
}

SHOAL_HD inline bool is_before(const Candidate& a, const Candidate& b) {
    return a.link != b.link ? a.link < b.link : a.along < b.along;
}

struct RankedCandidate {
    double rank;
    Candidate candidate;

    SHOAL_HD bool operator<(const RankedCandidate& other) const {
        return rank != other.rank ? rank < other.rank : is_before(candidate, other.candidate);
    }
};

struct CandidateQuery {
    Position at;
    Mode mode;
    double sigma;
    double metre;
};

// Keeps the nearest places, whatever the order in which the index gives them. A road that does not suit the
// mode counts as farther, so that footpaths do not crowd out the street.
SHOAL_HD inline void find_nearest_places(const NetworkView& network, const CandidateQuery& query,
                                         double radius, KeyCandidates& found) {
    const Position p = query.at;
    const double handicap = 2 * model::unsuited * query.sigma * query.sigma;
    double nearest_suited = infinity;
    double nearest_unsuited = infinity;
    spatial::TopK<RankedCandidate, KeyCandidates::capacity> nearest;
    double squared_radius = radius * radius;
    for_each_closest_place(network, p, squared_radius,
                           [&](Index link, const RoadPlace& place, double squared) {
                               const bool suits = network.links[link].rules.suits(query.mode);
                               double& least = suits ? nearest_suited : nearest_unsuited;
                               least = std::min(least, squared);
                               const double rank = suits ? squared : squared + handicap;
                               nearest.offer({rank, {place.along, link, PackedVector::of(place.at - p)}});
                               // The margin keeps rounding in the distance to a box from hiding a place that
                               // ties with the last.
                               if (nearest.is_full())
                                   squared_radius = std::min(squared_radius, 1.01 * nearest.back().rank);
                           });
    found.count = nearest.size();
    found.nearest_suits = nearest_suited <= nearest_unsuited;
    for (Index i = 0; i < found.count; ++i) {
        spatial::insert_sorted(found.items.data(), i, nearest[i].candidate,
                               [](const Candidate& a, const Candidate& b) { return is_before(a, b); });
    }
}

// The index is not searched nearest first, so a large radius is approached in steps.
SHOAL_HD inline void find_candidates(const NetworkView& network, const CandidateQuery& query, double radius,
                                     KeyCandidates& found) {
    constexpr double growth = 8;
    const double first_radius = model::radius_sigmas * model::max_estimated_sigma * query.metre;
    for (double tried = first_radius;; tried *= growth) {
        find_nearest_places(network, query, std::min(tried, radius), found);
        if (tried >= radius || found.count == KeyCandidates::capacity) return;
    }
}

}  // namespace shoal::mapmatch
