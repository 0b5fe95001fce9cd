// How the SRIDs of fixes and roads measure the ground, and how boxes and points get from one to another.
#pragma once

#include <map>

#include "engines/mapmatch/mapmatch.hpp"
#include "pg/postgis/geometry_tools.hpp"

namespace shoal::pg {

struct CoordinateSystem {
    geometry::Surface surface;
    mapmatch::PlaneScale scale;
    // A projection may fail far from its central meridian. There is none where that is no concern.
    std::optional<double> central_meridian;
    // A transverse projection has no place for a point whose x is farther than this from false_easting.
    double half_width = infinity;
    double false_easting = 0;
};

// Make this in a memory context that lasts as long as it does.
class CoordinateSystems {
public:
    const CoordinateSystem& operator[](int srid);

    // `what` names the points in PostGIS's errors.
    void project(std::span<geometry::Point> points, int from, int to, std::string_view what);

    // Returns boxes that cover the given ones in another SRID, or nothing if they are too large or too far
    // from its area to be projected safely.
    std::optional<Vector<geometry::Rectangle>> project(std::span<const geometry::Rectangle> boxes, int from,
                                                       int to);

private:
    std::map<int, CoordinateSystem> known_;
    Projector projector_;
};

// Returns fewer boxes that cover the same and not much more. Boxes that follow each other are mostly near.
Vector<geometry::Rectangle> coalesced(std::span<const geometry::Rectangle> boxes);

}  // namespace shoal::pg
