// Geography. Rows are bounded on the unit sphere, with their latitudes taken as they are. Two points are
// decided by the chord between them. Other rows are decided on a map of longitude and latitude, with a
// tolerance that is wide enough for all that the map distorts.
#pragma once

#include <numbers>

#include "engines/join/predicates.hpp"

namespace shoal::join {

inline constexpr double radians = std::numbers::pi / 180;

using GlobeBox = geometry::Box<3>;
using UnitVector = std::array<double, 3>;

SHOAL_HD inline UnitVector unit_vector(Point degrees) {
    const double cosine = std::cos(degrees.y * radians);
    return {cosine * std::cos(degrees.x * radians), cosine * std::sin(degrees.x * radians),
            std::sin(degrees.y * radians)};
}

// A weighted mean of unit vectors that are at most D apart has a squared length of at least 1 - D^2 / 2.
// Edges and interiors lie over such means, so they are within 1 - sqrt(1 - D^2 / 2) of the box around a path.
SHOAL_HD inline GlobeBox globe_box(const Figure& figure) {
    constexpr double postgis_error = 1e-7;
    const GlobeBox everything = GlobeBox{}.widened(2);
    if (figure.kind == RowKind::absent) return GlobeBox::empty();
    if (figure.kind == RowKind::unbounded) return everything;
    if (figure.kind == RowKind::point) {
        const UnitVector unit = unit_vector(figure.point());
        return {unit, unit};
    }
    const spatial::EdgeIndex& edges = figure.side->edges;
    const spatial::VertexRange vertices = edges.of(figure.row);
    GlobeBox box = GlobeBox::empty();
    GlobeBox path = box;
    for (Index i = vertices.begin; i < vertices.end; ++i) {
        if (i % 1024 == 1023 && edges.stop.requested()) break;
        const UnitVector unit = unit_vector(edges.points[i]);
        path.include({unit, unit});
        if (i + 1 < vertices.end && !edges.tags[i + 1].starts_path) continue;
        const double depth = 1 - squared_chord(path.low, path.high) / 2;
        if (depth <= 0) return everything;
        box.include(path.widened(1 - std::sqrt(depth) + postgis_error));
        path = GlobeBox::empty();
    }
    return box;
}

struct Globe {
    // This is well above the errors of PostGIS's geodesics, in metres.
    static constexpr double tolerance = 1e-4;
    // Beyond this latitude, the map is of no use.
    static constexpr double polar_latitude = 85;

    double radius;
    double squared_eccentricity;
    // All radii of curvature lie between these.
    double least_radius;
    double greatest_radius;

    static Globe of(const geometry::Spheroid& spheroid) {
        const double a = spheroid.equatorial_radius;
        const double b = a * (1 - spheroid.flattening);
        return {a, 1 - b * b / (a * a), b * b / a, a * a / b};
    }

    // Places that are this many metres apart are no farther apart than the result on the unit sphere.
    SHOAL_HD double reach_of(double metres) const {
        return std::min((metres + tolerance) / least_radius, 2.5);
    }

    SHOAL_HD std::array<double, 3> position(const UnitVector& unit) const {
        const double normal = radius / std::sqrt(1 - squared_eccentricity * unit[2] * unit[2]);
        return {normal * unit[0], normal * unit[1], normal * (1 - squared_eccentricity) * unit[2]};
    }

    // A geodesic of length s has a chord between 2R sin(s / 2R) for the least R and that for the greatest.
    // The sines are bounded by their series.
    SHOAL_HD ChordLimits limits_of(double metres) const {
        const double x = std::min(metres / (2 * least_radius), 1.4);
        const double y = metres / (2 * greatest_radius);
        if (y > 1.6) return {infinity, infinity};
        const double far =
            y > std::numbers::pi / 2 ? +infinity : metres * (1 - y * y / 6 + y * y * y * y / 120);
        return ChordLimits::of(2 * least_radius * x * (1 - x * x / 6), far, tolerance);
    }

    // Decides two rows that are not both points. A degree on the map is at most the greatest radius long, and
    // at least the least radius times cos(latitude). PostGIS finds the nearest places on a sphere, for which
    // both lengths get a margin.
    SHOAL_HD __attribute__((noinline)) Verdict decide_on_map(const Figure& a, const Figure& b,
                                                             double metres) const {
        constexpr double postgis_error = 1e-5;
        constexpr double margin = 1.02;
        if (std::max(a.kind, b.kind) > RowKind::polygons) return Verdict::undecided;
        const auto slack_of = [](const Figure& figure) {
            return figure.kind == RowKind::point ? 0 : figure.side->slacks[figure.row];
        };
        const double slack = slack_of(a) + slack_of(b) + postgis_error;
        const Cover cover = cover_of(b.box.widened(slack), a);
        if (cover == Cover::inside || cover_of(a.box.widened(slack), b) == Cover::inside) return Verdict::yes;
        if (cover == Cover::outside && metres == 0) return Verdict::no;

        Rectangle both = a.box;
        both.include(b.box);
        const double northward = margin * metres / (least_radius * radians);
        const double latitude = std::max(-both.low[1], both.high[1]) + slack + northward;
        if (latitude > polar_latitude || both.high[0] - both.low[0] + 2 * slack > 180)
            return Verdict::undecided;
        const double near = metres / (margin * greatest_radius * radians);
        const double far = northward / std::cos(latitude * radians);
        return PairTest{(far + near) / 2, (far - near) / 2 + slack, false}.are_near(a, b);
    }
};

}  // namespace shoal::join
