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

}  // namespace shoal::geometry
