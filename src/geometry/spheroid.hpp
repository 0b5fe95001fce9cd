// Positions and distances on a spheroid, such as the Earth.
#pragma once

#include <array>

namespace shoal::geometry {

// The default is WGS 84. Lengths are in metres.
struct Spheroid {
    double equatorial_radius = 6378137;
    double flattening = 1 / 298.257223563;

    // Returns the Earth-centred coordinates of a longitude and latitude in degrees. They are infinite if
    // either angle is.
    std::array<double, 3> earth_centred(double longitude, double latitude) const;

    // Returns the distance along the surface between two places that are `chord` apart in a straight line.
    // The surface between them is taken to be a sphere of the mean radius; docs/dbscan.md gives the error.
    double arc_over(double chord) const;
};

}  // namespace shoal::geometry
