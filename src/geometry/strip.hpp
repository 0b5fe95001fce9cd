// A strip is the region between two parallel lines, as in Ballard's strip trees (CACM 24, 1981).
//
// A box bounds a long, slanting shape badly: the boxes of many such shapes that lie side by side all overlap.
// A strip along the box's diagonal tells them apart. Strips only save work, and no result depends on them.
#pragma once

#include "geometry/box.hpp"

namespace shoal::geometry {

struct Interval {
    double low;
    double high;

    SHOAL_HD bool meets(const Interval& other) const { return low <= other.high && other.low <= high; }
};

// Returns the range of the dot product with `normal` over the box.
SHOAL_HD inline Interval projection(const Rectangle& box, Point normal) {
    const Point low{normal.x * box.low[0], normal.y * box.low[1]};
    const Point high{normal.x * box.high[0], normal.y * box.high[1]};
    return {std::min(low.x, high.x) + std::min(low.y, high.y),
            std::max(low.x, high.x) + std::max(low.y, high.y)};
}

// A strip holds the points whose dot product with `normal` lies in `extent`. Strip{} is the whole plane.
struct Strip {
    Point normal;  // This never points downward.
    Interval extent;

    // Bounds the contents of a box by a strip along each of its diagonals, and returns the narrower one.
    // for_parts(include) must call include(box, strip) for each part of the contents.
    template <class ForParts>
    SHOAL_HD static Strip around(const Rectangle& box, ForParts for_parts) {
        const double width = box.high[0] - box.low[0];
        const double height = box.high[1] - box.low[1];
        if (!(width > 0 && height > 0)) return {};
        const double lean = height / (width + height);
        Strip rising{{-lean, 1 - lean}, {infinity, -infinity}};
        Strip falling{{lean, 1 - lean}, {infinity, -infinity}};
        for_parts([&](const Rectangle& part, const Strip& strip) {
            rising.include(part, strip);
            falling.include(part, strip);
        });
        const Strip best = rising.width() < falling.width() ? rising : falling;

        // The margin is several times the rounding error, both here and in the tests below.
        const double margin =
            0x1p-48 * (std::max(-box.low[0], box.high[0]) + std::max(-box.low[1], box.high[1]));
        return {best.normal, {best.extent.low - margin, best.extent.high + margin}};
    }

    SHOAL_HD double width() const { return extent.high - extent.low; }

    // Widens this strip to hold the part of another strip that lies in a box. The two normals differ, so the
    // other strip's extent is widened by the most that this difference can add within the box.
    SHOAL_HD void include(const Rectangle& box, const Strip& strip) {
        const Interval whole = projection(box, normal);
        const Interval turn = projection(box, {normal.x - strip.normal.x, normal.y - strip.normal.y});
        extent = {std::min(extent.low, std::max(whole.low, strip.extent.low + turn.low)),
                  std::max(extent.high, std::min(whole.high, strip.extent.high + turn.high))};
    }

    SHOAL_HD bool may_meet(const Rectangle& box) const { return extent.meets(projection(box, normal)); }

    // Returns false only if the two strips have no common point inside the box.
    SHOAL_HD bool may_meet(const Strip& other, const Rectangle& box) const {
        const Interval gap{extent.low - other.extent.high, extent.high - other.extent.low};
        return may_meet(box) && other.may_meet(box) &&
               gap.meets(projection(box, {normal.x - other.normal.x, normal.y - other.normal.y}));
    }

    SHOAL_HD bool is_above(Point p) const { return normal.x * p.x + normal.y * p.y < extent.low; }
    SHOAL_HD bool is_below(Point p) const { return normal.x * p.x + normal.y * p.y > extent.high; }
};

}  // namespace shoal::geometry
