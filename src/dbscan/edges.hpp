// Squared distances between points, segments and circular arcs.
//
// Two edges are nearest where they cross, at an end of one, or where a line is normal to both. Each function
// takes the least over those places.
#pragma once

#include <cmath>

#include "dbscan/shapes.hpp"
#include "geometry/box.hpp"

namespace shoal::dbscan {

using geometry::Box;

SHOAL_HD inline Xy operator+(Xy a, Xy b) {
    return {a.x + b.x, a.y + b.y};
}
SHOAL_HD inline Xy operator-(Xy a, Xy b) {
    return {a.x - b.x, a.y - b.y};
}
SHOAL_HD inline Xy operator*(double factor, Xy a) {
    return {factor * a.x, factor * a.y};
}
SHOAL_HD inline double dot(Xy a, Xy b) {
    return a.x * b.x + a.y * b.y;
}
SHOAL_HD inline double cross(Xy a, Xy b) {
    return a.x * b.y - a.y * b.x;
}
SHOAL_HD inline double length(Xy a) {
    return std::sqrt(dot(a, a));
}
SHOAL_HD inline Box<2> box_of(Xy p) {
    return {{p.x, p.y}, {p.x, p.y}};
}

// A point if its ends are the same.
struct Segment {
    Xy start;
    Xy end;

    // Positive on the left.
    SHOAL_HD double side_of(Xy p) const { return cross(end - start, p - start); }

    // A point on the line is judged as if a little to the right and far less above, so that it has a side.
    SHOAL_HD bool has_on_left(Xy p) const {
        if (const double side = side_of(p); side != 0) return side > 0;
        return start.y != end.y ? end.y < start.y : end.x > start.x;
    }

    // Whether the ray that runs right from p, moved as above, crosses it.
    SHOAL_HD bool crosses_ray(Xy p) const {
        return (start.y > p.y) != (end.y > p.y) && has_on_left(p) == (end.y > start.y);
    }

    SHOAL_HD Box<2> box() const {
        Box<2> box = box_of(start);
        box.include(box_of(end));
        return box;
    }
};

struct Arc {
    Segment chord;
    Xy centre;
    double radius;
    bool bulges_left;

    SHOAL_HD Arc(Xy start, Xy middle, Xy end) : chord{start, end}, bulges_left(chord.side_of(middle) > 0) {
        const Xy a = middle - start;
        const Xy b = end - start;
        Xy to_centre = 0.5 * a;
        if (!is_circle()) {
            const Xy sum = dot(a, a) * b - dot(b, b) * a;
            to_centre = {sum.y / (2 * cross(a, b)), -sum.x / (2 * cross(a, b))};
        }
        centre = start + to_centre;
        radius = length(to_centre);
    }

    SHOAL_HD bool is_circle() const { return chord.start == chord.end; }

    // Whether a point of the circle is on the arc, or one of the disc is between the arc and its chord.
    SHOAL_HD bool spans(Xy p) const { return is_circle() || chord.has_on_left(p) == bulges_left; }

    // An odd number of times. Arc and chord make a closed curve, so they differ just for the points inside.
    SHOAL_HD bool crosses_ray(Xy p) const {
        return chord.crosses_ray(p) != (length(p - centre) < radius && spans(p));
    }

    SHOAL_HD Box<2> box() const {
        Box<2> box = chord.box();
        for (int i = 0; i < 4; ++i) {
            const double step = i < 2 ? radius : -radius;
            const Xy extreme = centre + (i % 2 == 0 ? Xy{step, 0} : Xy{0, step});
            if (spans(extreme)) box.include(box_of(extreme));
        }
        return box;
    }
};

SHOAL_HD inline double squared_distance(Xy a, Xy b) {
    return dot(a - b, a - b);
}

SHOAL_HD inline double squared_distance(const Box<2>& a, const Box<2>& b) {
    const auto gap = [&](int d) {
        return std::max(std::max(a.low[d] - b.high[d], b.low[d] - a.high[d]), 0.0);
    };
    return gap(0) * gap(0) + gap(1) * gap(1);
}

SHOAL_HD inline double squared_distance(Xy p, const Segment& segment) {
    const Xy along = segment.end - segment.start;
    const double reach = dot(p - segment.start, along);
    if (reach <= 0) return squared_distance(p, segment.start);
    if (reach >= dot(along, along)) return squared_distance(p, segment.end);
    // The foot is rounded, and would leave a point on the segment a little off it.
    if (segment.side_of(p) == 0) return 0;
    return squared_distance(p, segment.start + reach / dot(along, along) * along);
}

SHOAL_HD inline double squared_distance(Xy p, const Arc& arc) {
    const double to_ends = std::min(squared_distance(p, arc.chord.start), squared_distance(p, arc.chord.end));
    const double out = length(p - arc.centre);
    if (out == 0 || !arc.spans(arc.centre + arc.radius / out * (p - arc.centre))) return to_ends;
    return std::min(to_ends, (out - arc.radius) * (out - arc.radius));
}

// The least distance from an end of one edge to the other.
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
    // Rounding can seem to put the pieces of one line on both sides of each other.
    if (separates(a, b) && separates(b, a) && a.box().meets(b.box())) return 0;
    return squared_distance_at_ends(a, a, b, b);
}

SHOAL_HD inline double squared_distance(const Segment& segment, const Arc& arc) {
    const double at_ends = squared_distance_at_ends(segment, segment, arc, arc.chord);
    const Xy along = segment.end - segment.start;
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
    const Xy towards = 1 / apart * (b.centre - a.centre);
    // If the circles cross, they do so this far along the line of their centres.
    const double along = ((a.radius - b.radius) * (a.radius + b.radius) / apart + apart) / 2;
    const double squared_height = (a.radius - along) * (a.radius + along);
    for (int sign = -1; sign <= 1; sign += 2) {
        const Xy on_line = a.centre + sign * a.radius * towards;
        if (a.spans(on_line)) least = std::min(least, squared_distance(on_line, b));
        if (squared_height < 0) continue;
        const Xy crossing =
            a.centre + along * towards + sign * std::sqrt(squared_height) * Xy{-towards.y, towards.x};
        if (a.spans(crossing) && b.spans(crossing)) return 0;
    }
    return least;
}

// Returns use(edge) for the Segment or Arc that starts at a vertex, where one does.
template <class Use>
SHOAL_HD auto with_edge(const Vertex* vertex, Use use) {
    if (vertex->edge == EdgeKind::arc) return use(Arc(vertex[0].at, vertex[1].at, vertex[2].at));
    return use(Segment{vertex->at, vertex[vertex->edge == EdgeKind::segment ? 1 : 0].at});
}

SHOAL_HD inline Box<2> box_of_edge(const Vertex* vertex) {
    return with_edge(vertex, [](const auto& edge) { return edge.box(); });
}

}  // namespace shoal::dbscan
