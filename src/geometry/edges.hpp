// The two kinds of edge: straight segments and circular arcs.
#pragma once

#include "geometry/box.hpp"
#include "geometry/orientation.hpp"

namespace shoal::geometry {

// A straight edge. If its two ends are equal, it is a point.
struct Segment {
    Point start;
    Point end;

    // The result is positive if p is left of the segment's line. It is rounded, which is enough for
    // distances. Use orientation() where the sign must be exact.
    SHOAL_HD double side_of(Point p) const { return cross(end - start, p - start); }

    // A point on the line is given a side by a forward perturbation.
    SHOAL_HD bool has_on_left(Point p) const {
        return is_left(side_of(p), start, end, Perturbation::forward);
    }

    // Returns true if the segment crosses the ray that runs to the right from p, perturbed as above.
    SHOAL_HD bool crosses_ray(Point p) const {
        return (start.y > p.y) != (end.y > p.y) && has_on_left(p) == (end.y > start.y);
    }

    SHOAL_HD Rectangle box() const { return box_of(start, end); }
};

// A circular arc through three points that are not on one line. If it ends where it starts, it is a circle,
// and the middle point is opposite the start.
struct Arc {
    Segment chord;
    Point centre;
    double radius;
    bool bulges_left;

    SHOAL_HD Arc(Point start, Point middle, Point end)
        : chord{start, end}, bulges_left(chord.side_of(middle) > 0) {
        const Point a = middle - start;
        const Point b = end - start;
        Point to_centre = 0.5 * a;
        if (!is_circle()) {
            const Point sum = dot(a, a) * b - dot(b, b) * a;
            to_centre = {sum.y / (2 * cross(a, b)), -sum.x / (2 * cross(a, b))};
        }
        centre = start + to_centre;
        radius = length(to_centre);
    }

    SHOAL_HD bool is_circle() const { return chord.start == chord.end; }

    // Returns true if p is on the same side of the chord as the arc. A point of the circle is then on the
    // arc.
    SHOAL_HD bool spans(Point p) const { return is_circle() || chord.has_on_left(p) == bulges_left; }

    // Returns true if the ray that runs to the right from p crosses the arc an odd number of times. The arc
    // and its chord make a closed curve, so their answers differ just for the points inside that curve.
    SHOAL_HD bool crosses_ray(Point p) const {
        return chord.crosses_ray(p) != (length(p - centre) < radius && spans(p));
    }

    SHOAL_HD Rectangle box() const {
        Rectangle box = chord.box();
        for (int i = 0; i < 4; ++i) {
            const double step = i < 2 ? radius : -radius;
            const Point extreme = centre + (i % 2 == 0 ? Point{step, 0} : Point{0, step});
            if (spans(extreme)) box.include(box_of(extreme));
        }
        return box;
    }
};

}  // namespace shoal::geometry
