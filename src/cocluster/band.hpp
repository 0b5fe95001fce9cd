// A box says little about a long, slanting shape, and many such side by side would all seem to meet. A band
// along the box's diagonal tells them apart. Bands only spare work: no result depends on them.
#pragma once

#include "cocluster/plane.hpp"

namespace shoal::cocluster {

struct Interval {
    double low;
    double high;

    SHOAL_HD bool meets(const Interval& other) const { return low <= other.high && other.low <= high; }
};

SHOAL_HD inline Interval projection(const Rectangle& box, Point normal) {
    const Point low{normal.x * box.low[0], normal.y * box.low[1]};
    const Point high{normal.x * box.high[0], normal.y * box.high[1]};
    return {std::min(low.x, high.x) + std::min(low.y, high.y),
            std::max(low.x, high.x) + std::max(low.y, high.y)};
}

// The points whose product with the normal is in the interval. Band{} is the whole plane.
struct Band {
    Point normal;  // never downward
    Interval extent;

    // The narrower of the two diagonals' bands. for_parts(include) calls include(box, band) for each part
    // of what the box holds.
    template <class ForParts>
    SHOAL_HD static Band around(const Rectangle& box, ForParts for_parts) {
        const double width = box.high[0] - box.low[0];
        const double height = box.high[1] - box.low[1];
        if (!(width > 0 && height > 0)) return {};
        const double lean = height / (width + height);
        Band rising{{-lean, 1 - lean}, {infinity, -infinity}};
        Band falling{{lean, 1 - lean}, {infinity, -infinity}};
        for_parts([&](const Rectangle& part, const Band& band) {
            rising.include(part, band);
            falling.include(part, band);
        });
        const Band best = rising.width() < falling.width() ? rising : falling;

        // Several times what rounding can cost, here and in the tests below.
        const double margin =
            0x1p-48 * (std::max(-box.low[0], box.high[0]) + std::max(-box.low[1], box.high[1]));
        return {best.normal, {best.extent.low - margin, best.extent.high + margin}};
    }

    SHOAL_HD double width() const { return extent.high - extent.low; }

    SHOAL_HD void include(const Rectangle& box, const Band& band) {
        const Interval whole = projection(box, normal);
        const Interval turn = projection(box, {normal.x - band.normal.x, normal.y - band.normal.y});
        extent = {std::min(extent.low, std::max(whole.low, band.extent.low + turn.low)),
                  std::max(extent.high, std::min(whole.high, band.extent.high + turn.high))};
    }

    SHOAL_HD bool may_meet(const Rectangle& box) const { return extent.meets(projection(box, normal)); }

    // Whether the two may meet within a box that lies in the boxes of both.
    SHOAL_HD bool may_meet(const Band& other, const Rectangle& box) const {
        const Interval gap{extent.low - other.extent.high, extent.high - other.extent.low};
        return may_meet(box) && other.may_meet(box) &&
               gap.meets(projection(box, {normal.x - other.normal.x, normal.y - other.normal.y}));
    }

    SHOAL_HD bool is_above(Point p) const { return normal.x * p.x + normal.y * p.y < extent.low; }
    SHOAL_HD bool is_below(Point p) const { return normal.x * p.x + normal.y * p.y > extent.high; }
};

}  // namespace shoal::cocluster
