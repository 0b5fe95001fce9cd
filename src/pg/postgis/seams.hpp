// Finds where a projection tears a polygon, and cuts the polygon there.
//
// Most projections have a seam: a line whose two sides land far apart on the map, as those of the 180th
// meridian do in Web Mercator. ST_Transform projects only vertices, so an edge across the seam becomes a line
// across the whole map. This code knows no projection. It finds a seam by halving an edge again and again:
// the pieces of an edge become shorter on the map, but the jump at a seam does not.
#pragma once

#include <optional>

#include "pg/postgis/rings.hpp"

namespace shoal::pg {

struct PointMapping {
    FunctionRef<void(std::span<geometry::Point>)> project;  // Replaces each point by its image.
    bool is_from_degrees;
    bool is_to_degrees;
    bool is_from_geography;
};

// Returns true for an edge in degrees that is more likely meant to cross the antimeridian than to go the long
// way around the globe. An edge from -180 to 180 is taken to be the border of the map.
bool wraps_around(geometry::Point from, geometry::Point to);

struct SeamCrossing {
    std::size_t ring;  // Rings are counted through all polygons of the geometry.
    std::size_t edge;
    geometry::Point source;
    // These are the projected points just before and just after the seam.
    geometry::Point before;
    geometry::Point after;
    bool is_at_pole = false;
};

// Compares a geometry's rings before and after the projection, and returns the crossings in the rings' order.
// It returns nothing if the projection is too erratic there to have a seam.
std::optional<Vector<SeamCrossing>> find_seam_crossings(std::span<const geometry::PathView> source,
                                                        std::span<const geometry::PathView> projected,
                                                        const PointMapping& projection);

// Returns the projected pieces on both sides of the seam. It returns nothing if the crossings do not pair up
// along one seam, as happens when a ring goes around a pole.
std::optional<Vector<PolygonPoints>> cut_at_seam(std::span<const geometry::PathView> source,
                                                 std::span<const geometry::PathView> projected,
                                                 std::span<const SeamCrossing> crossings);

}  // namespace shoal::pg
