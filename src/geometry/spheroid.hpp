// Positions on a spheroid, such as the Earth.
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
};

}  // namespace shoal::geometry
