#include "geometry/spheroid.hpp"

#include <cmath>
#include <numbers>

#include "core/portable.hpp"

namespace shoal::geometry {

std::array<double, 3> Spheroid::earth_centred(double longitude, double latitude) const {
    if (std::isinf(longitude) || std::isinf(latitude)) return {infinity, infinity, infinity};
    constexpr double radians = std::numbers::pi / 180;
    // A place has one position, however it is written: at -180 or 180, or with any longitude at a pole.
    const double east = (longitude == -180 ? 180 : longitude) * radians;
    const double sine = std::sin(latitude * radians);
    const double cosine = std::abs(latitude) == 90 ? 0 : std::cos(latitude * radians);
    const double squared_eccentricity = flattening * (2 - flattening);
    const double normal = equatorial_radius / std::sqrt(1 - squared_eccentricity * sine * sine);
    return {normal * cosine * std::cos(east), normal * cosine * std::sin(east),
            normal * (1 - squared_eccentricity) * sine};
}

}  // namespace shoal::geometry
