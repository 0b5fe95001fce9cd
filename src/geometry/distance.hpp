// Squared distances between points, boxes, segments and circular arcs.
//
// Two edges are nearest where they cross, at an end of one, or where a line is normal to both. Each function
// takes the least distance over those places.
#pragma once

#include "geometry/edges.hpp"

namespace shoal::geometry {

SHOAL_HD inline double squared_distance(Point a, Point b) {
    return dot(a - b, a - b);
}

template <int Dimensions>
SHOAL_HD double squared_distance(const Box<Dimensions>& a, const Box<Dimensions>& b) {
    double sum = 0;
    for (int d = 0; d < Dimensions; ++d) {
        const double gap = std::max(std::max(a.low[d] - b.high[d], b.low[d] - a.high[d]), 0.0);
        sum += gap * gap;
    }
    return sum;
}

SHOAL_HD inline double squared_distance(Point p, const Segment& segment) {
    const Point along = segment.end - segment.start;
    const double reach = dot(p - segment.start, along);
    if (reach <= 0) return squared_distance(p, segment.start);
    if (reach >= dot(along, along)) return squared_distance(p, segment.end);
    // The foot of the perpendicular is rounded, which would leave a point on the segment a little off it.
    if (segment.side_of(p) == 0) return 0;
    return squared_distance(p, segment.start + reach / dot(along, along) * along);
}

SHOAL_HD inline double squared_distance(Point p, const Arc& arc) {
    const double to_ends = std::min(squared_distance(p, arc.chord.start), squared_distance(p, arc.chord.end));
    const double out = length(p - arc.centre);
    if (out == 0 || !arc.spans(arc.centre + arc.radius / out * (p - arc.centre))) return to_ends;
    return std::min(to_ends, (out - arc.radius) * (out - arc.radius));
}

// Returns the least squared distance from an end of one edge to the other.
template <class A, class B>
SHOAL_HD double squared_distance_at_ends(const A& a, const Segment& a_ends, const B& b,
                                         const Segment& b_ends) {
    return std::min(std::min(squared_distance(a_ends.start, b), squared_distance(a_ends.end, b)),
                    std::min(squared_distance(b_ends.start, a), squared_distance(b_ends.end, a)));
}

SHOAL_HD inline double squared_distance(const Segment& a, const Segment& b) {
    const auto separates = [](const Segment& line, const Segment& other) {
        const double first = line.side_of(other.start);
        const double second = line.side_of(other.end);
        return (first < 0 && second > 0) || (first > 0 && second < 0);
    };
    // The boxes are tested too, because rounding can make two distant pieces of one line seem to cross.
    if (separates(a, b) && separates(b, a) && a.box().meets(b.box())) return 0;
    return squared_distance_at_ends(a, a, b, b);
}

SHOAL_HD inline double squared_distance(const Segment& segment, const Arc& arc) {
    const double at_ends = squared_distance_at_ends(segment, segment, arc, arc.chord);
    const Point along = segment.end - segment.start;
    if (dot(along, along) == 0) return at_ends;
    const auto point_at = [&](double t) { return segment.start + t * along; };
    const auto is_inside = [](double t) { return t > 0 && t < 1; };

    const double foot = dot(arc.centre - segment.start, along) / dot(along, along);
    const double out = length(point_at(foot) - arc.centre);
    if (out >= arc.radius) {
        return is_inside(foot) ? std::min(at_ends, squared_distance(point_at(foot), arc)) : at_ends;
    }
    const double half_chord = std::sqrt((arc.radius - out) * (arc.radius + out) / dot(along, along));
    const auto crosses_at = [&](double t) { return is_inside(t) && arc.spans(point_at(t)); };
    return crosses_at(foot - half_chord) || crosses_at(foot + half_chord) ? 0 : at_ends;
}

SHOAL_HD inline double squared_distance(const Arc& arc, const Segment& segment) {
    return squared_distance(segment, arc);
}

SHOAL_HD inline double squared_distance(const Arc& a, const Arc& b) {
    double least = squared_distance_at_ends(a, a.chord, b, b.chord);
    const double apart = length(b.centre - a.centre);
    if (apart == 0) return least;
    const Point towards = 1 / apart * (b.centre - a.centre);
    // If the circles cross, they do so this far along the line of their centres.
    const double along = ((a.radius - b.radius) * (a.radius + b.radius) / apart + apart) / 2;
    const double squared_height = (a.radius - along) * (a.radius + along);
    for (int sign = -1; sign <= 1; sign += 2) {
        const Point on_line = a.centre + sign * a.radius * towards;
        if (a.spans(on_line)) least = std::min(least, squared_distance(on_line, b));
        if (squared_height < 0) continue;
        const Point crossing =
            a.centre + along * towards + sign * std::sqrt(squared_height) * Point{-towards.y, towards.x};
        if (a.spans(crossing) && b.spans(crossing)) return 0;
    }
    return least;
}

}  // namespace shoal::geometry
