// The constants of the method, and the view of the lines that all its steps use. D stands for max_distance.
#pragma once

#include "core/algorithms.hpp"
#include "engines/lines/lines.hpp"

namespace shoal::lines {

// These lengths are shares of D.
inline constexpr double sample_spacing = 0.2;
inline constexpr double heading_reach = 0.5;  // A heading is that of the chord over this much on each side.
inline constexpr double max_overshoot = 0.1;  // A sample may lie this far beyond the end of a candidate.
inline constexpr double max_jump = 2.5;       // Consecutive places of one stretch are this close along b.
inline constexpr double meeting_gap = 0.3;    // Two lines meet if a switch moves the place sideways by less.
inline constexpr double sliver_length = 0.5;

// A stretch is a sliver if it is below sliver_length, and also below this share of the shorter line.
inline constexpr double sliver_share = 0.3;
inline constexpr Index min_samples = 3;

// For each D of length, a candidate costs (distance / D)^2 + angle_weight * (angle / max_angle)^2.
inline constexpr double angle_weight = 0.5;
inline constexpr double unmatched_cost = 1;
// These are the costs of one switch.
inline constexpr double switch_at_meeting = 0.2;
inline constexpr double switch_across = 1;
inline constexpr double switch_to_unmatched = 0.25;

// Costs are integers of this unit, so that rounding does not decide a tie.
inline constexpr double cost_unit = 0x1p28;
using PathCost = std::int64_t;

// Every edge may be indexed in several pieces, whose numbers must fit in an Index.
inline constexpr std::size_t max_vertices = max_rows / 4;

struct MatchLimits {
    static MatchLimits of(const LineMatchRequest& request);

    double distance;  // This is D, or the size of both layers' extent if that is less.
    double versine;   // This is 1 - cos(max_angle), which is close to max_angle^2 / 2.
};

// A loop body captures this to read MeasuredLines. `along` is a place on a part, from 0 to its length.
struct LinesView {
    const LineVertex* vertices;
    const LinePart* parts;

    // Returns the first vertex of the edge on which a place lies.
    SHOAL_HD const LineVertex* edge_at(const LinePart& part, double along) const {
        return vertices - 1 + partition_point(part.first + 1, part.last, [&](Index i) {
                   return vertices[i].along <= along;
               });
    }

    SHOAL_HD static double share_of(const LineVertex* edge, double along) {
        return along < edge[1].along ? (along - edge[0].along) / (edge[1].along - edge[0].along) : 1;
    }

    // Measuring from a near origin keeps the digits that large coordinates would take.
    SHOAL_HD Position place(const LinePart& part, double along, Position origin = {0, 0, 0}) const {
        const LineVertex* edge = edge_at(part, along);
        return (edge[0].position - origin) + share_of(edge, along) * (edge[1].position - edge[0].position);
    }

    SHOAL_HD double fraction(const LinePart& part, double along) const {
        if (along <= 0) return vertices[part.first].fraction;
        if (along >= part.length) return vertices[part.last].fraction;
        const LineVertex* edge = edge_at(part, along);
        return edge[0].fraction + share_of(edge, along) * (edge[1].fraction - edge[0].fraction);
    }

    // Returns a unit vector. The chord spans at most two thirds of the part, so that a ring has one too.
    SHOAL_HD Position heading(const LinePart& part, double along, double max_distance,
                              Position origin) const {
        const double reach = std::min(heading_reach * max_distance, part.length / 3);
        return direction_of(place(part, std::min(along + reach, part.length), origin) -
                            place(part, std::max(along - reach, 0.0), origin));
    }
};

}  // namespace shoal::lines
