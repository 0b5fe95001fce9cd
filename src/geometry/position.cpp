#include "geometry/position.hpp"

#include <algorithm>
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

bool is_on(const Surface& surface, Point point) {
    return std::abs(point.x) <= (surface ? 360 : max_plane_coordinate) &&
           std::abs(point.y) <= (surface ? 90 : max_plane_coordinate);
}

Position position_of(const Surface& surface, Point point) {
    if (!surface) return {point.x, point.y, 0};
    const auto [x, y, z] = surface->earth_centred(point.x, point.y);
    return {x, y, z};
}

Point point_on_great_circle(Point a, Point b, double share) {
    constexpr double degrees = 180 / std::numbers::pi;
    const Surface sphere = Spheroid{1, 0};
    const Position p = (1 - share) * position_of(sphere, a) + share * position_of(sphere, b);
    return {degrees * std::atan2(p.y, p.x), degrees * std::atan2(p.z, std::hypot(p.x, p.y))};
}

Point point_between(const Surface& surface, Point a, Point b, double share) {
    if (share <= 0) return a;
    if (share >= 1) return b;
    if (!surface) return a + share * (b - a);

    // Next to a pole, a line that is straight in degrees is far from straight on the ground.
    constexpr double polar_latitude = 89;
    if (std::min(std::abs(a.y), std::abs(b.y)) > polar_latitude) return point_on_great_circle(a, b, share);
    const bool wraps = std::abs(b.x - a.x) > 180;
    const double longitude = a.x + share * (wraps ? std::remainder(b.x - a.x, 360) : b.x - a.x);
    return {wraps ? std::remainder(longitude, 360) : longitude, a.y + share * (b.y - a.y)};
}

}  // namespace shoal::geometry
