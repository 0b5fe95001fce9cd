// Places are measured in three dimensions, so that one code serves the plane and the whole Earth. Longitude
// and latitude become Earth-centred metres on the host, and the devices then need no trigonometry.
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "geometry/box.hpp"

namespace shoal::geometry {

// Larger coordinates are of no place on Earth in any unit, and their squares could overflow.
inline constexpr double max_plane_coordinate = 1e15;

// The default is WGS 84. Lengths are in metres.
struct Spheroid {
    double equatorial_radius = 6378137;
    double flattening = 1 / 298.257223563;

    // Returns the Earth-centred coordinates of a longitude and latitude in degrees. They are infinite if
    // either angle is.
    std::array<double, 3> earth_centred(double longitude, double latitude) const;
};

// Says how coordinates are measured. With a spheroid, they are longitude and latitude in degrees, and lengths
// are in metres. Without one, they are in a plane.
using Surface = std::optional<Spheroid>;

// Returns true if the point is finite, and is a valid longitude and latitude where those are expected.
bool is_on(const Surface& surface, Point point);

// A place in space, or the vector between two places.
struct Position {
    double x;
    double y;
    double z;
};

SHOAL_HD inline Position operator+(Position a, Position b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}

SHOAL_HD inline Position operator-(Position a, Position b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}

SHOAL_HD inline Position operator*(double factor, Position a) {
    return {factor * a.x, factor * a.y, factor * a.z};
}

SHOAL_HD inline double dot(Position a, Position b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SHOAL_HD inline double length(Position a) {
    return std::sqrt(dot(a, a));
}

SHOAL_HD inline double squared_distance(Position a, Position b) {
    return dot(a - b, a - b);
}

SHOAL_HD inline Box<3> box_of(Position p) {
    return {{p.x, p.y, p.z}, {p.x, p.y, p.z}};
}

// Returns the vector of length 1 that points the same way, or zero for zero.
SHOAL_HD inline Position direction_of(Position a) {
    const double size = length(a);
    return (size > 0 ? 1 / size : 0) * a;
}

// Returns where the perpendicular from p meets the line through a and b: 0 at a, and 1 at b.
SHOAL_HD inline double foot_between(Position a, Position b, Position p) {
    const double squared_length = dot(b - a, b - a);
    return squared_length > 0 ? dot(p - a, b - a) / squared_length : 0;
}

// Holds a short vector in half the space.
struct PackedVector {
    SHOAL_HD static PackedVector of(Position a) {
        return {static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(a.z)};
    }
    SHOAL_HD Position unpacked() const { return {x, y, z}; }

    float x;
    float y;
    float z;
};

Position position_of(const Surface& surface, Point point);

// Takes longitudes and latitudes, and returns the point that lies above a share of their chord.
Point point_on_great_circle(Point a, Point b, double share);

// Returns the point at a share of the way from a to b. On a spheroid, it takes the short way round.
Point point_between(const Surface& surface, Point a, Point b, double share);

}  // namespace shoal::geometry
