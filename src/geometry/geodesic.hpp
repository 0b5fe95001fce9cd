// The length of the shortest way along a spheroid between two Earth-centred points, within about 0.1 mm.
//
// It takes only arithmetic and square roots, so both devices get the same bits.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "geometry/position.hpp"

namespace shoal::geometry {

class Geodesics {
public:
    using Place = std::array<double, 3>;

    // No geodesic, as it is computed, has a square that is this share below that of its chord.
    static constexpr double margin = 1e-9;

    Geodesics() = default;
    SHOAL_HD explicit Geodesics(Spheroid spheroid)
        : a_(spheroid.equatorial_radius),
          f_(spheroid.flattening),
          per_a2_(1 / (a_ * a_)),
          per_b2_(per_a2_ / ((1 - f_) * (1 - f_))),
          least_curvature2_(per_a2_ * per_a2_ / per_b2_),
          most_curvature2_(per_b2_ * per_b2_ / per_a2_) {}

    // Over a chord c, an arc s of curvature k has s^2 = c^2 (1 + t/12 + t^2/90 + t^3/560 + ...), with
    // t = k^2 c^2. A geodesic is between the arcs of the least and the greatest curvature of the surface.
    // These two bound s^2 / c^2, and grow with the chord.
    SHOAL_HD double least_stretch(double chord2) const {
        const double t = least_curvature2_ * chord2;
        return 1 - margin + t * (1.0 / 12 + t * (1.0 / 90 + t * (1.0 / 560 + t * (1.0 / 3150))));
    }
    SHOAL_HD double most_stretch(double chord2) const {
        const double t = most_curvature2_ * chord2;
        return 1 + margin + t * (1 + t) * (1.0 / 12);
    }
    // These two take and return squares.
    SHOAL_HD double at_least(double chord2) const { return chord2 * least_stretch(chord2); }
    SHOAL_HD double at_most(double chord2) const { return chord2 * most_stretch(chord2); }

    // Returns the place on the surface that lies in the same direction from the Earth's centre.
    SHOAL_HD Place on_surface(const Place& p) const {
        const double scale = 1 / std::sqrt((square(p[0]) + square(p[1])) * per_a2_ + square(p[2]) * per_b2_);
        return {p[0] * scale, p[1] * scale, p[2] * scale};
    }

    // This is far more than a length can be off by.
    SHOAL_HD double tolerance() const { return 2 * margin * a_; }

    SHOAL_HD double squared_length(const Place& p, const Place& q) const {
        const double across = square(p[0] - q[0]) + square(p[1] - q[1]);
        const double up = square(p[2] - q[2]);
        const double chord2 = across + up;
        // The short way below is good up to a fiftieth of the radius.
        if (chord2 * per_a2_ > 4e-4) return square(precedes(p, q) ? long_length(p, q) : long_length(q, p));
        if (chord2 == 0) return 0;
        // k is the surface's curvature along the chord, above its middle.
        const double bend = across * per_a2_ + up * per_b2_;
        const double gradient2 = (square(p[0] + q[0]) + square(p[1] + q[1])) * square(per_a2_) +
                                 square(p[2] + q[2]) * square(per_b2_);
        const double t = bend * bend * (4 - bend) / (chord2 * gradient2);
        return chord2 * (1 + t * (1.0 / 12 + t * (1.0 / 90)));
    }

private:
    // The ends are taken in a fixed order, so that the length is symmetric to the last bit.
    SHOAL_HD static bool precedes(const Place& p, const Place& q) {
        return p[2] != q[2] ? p[2] < q[2] : p[1] != q[1] ? p[1] < q[1] : p[0] < q[0];
    }

    struct Angle {
        double sine;
        double cosine;

        // The sine is not negative. Three halvings make the series of the arctangent short.
        SHOAL_HD double radians() const {
            double t = sine / (1 + std::abs(cosine));
            for (int i = 0; i < 2; ++i) t /= 1 + std::sqrt(1 + t * t);
            double sum = 0;
            SHOAL_UNROLL
            for (int n = 21; n > 0; n -= 2) sum = 1.0 / n - t * t * sum;
            return cosine < 0 ? std::numbers::pi - 8 * t * sum : 8 * t * sum;
        }

        SHOAL_HD Angle plus_small(double x) const {
            const double s = x * (1 - x * x / 6 * (1 - x * x / 20 * (1 - x * x / 42)));
            const double c = std::sqrt(1 - s * s);
            return {sine * c + cosine * s, cosine * c - sine * s};
        }
    };

    // This is Vincenty's inverse method (Survey Review 23, 1975). It seeks the excess of the difference in
    // longitude on the auxiliary sphere over that on the spheroid. Near the antipode his iteration need not
    // converge, so bisection takes over.
    [[gnu::noinline]] SHOAL_HD double long_length(Place p, Place q) const {
        const double b = a_ * (1 - f_);
        const Angle from{p[2] / b, std::sqrt(p[0] * p[0] + p[1] * p[1]) / a_};
        const Angle to{q[2] / b, std::sqrt(q[0] * q[0] + q[1] * q[1]) / a_};
        const double axes = from.cosine * to.cosine * a_ * a_;
        const Angle lambda =
            axes == 0 ? Angle{0, 1}
                      : Angle{std::abs(p[0] * q[1] - p[1] * q[0]) / axes, (p[0] * q[0] + p[1] * q[1]) / axes};
        double low = 0;
        double high = f_ * std::numbers::pi;
        double excess = 0;
        for (int round = 0;; ++round) {
            const Angle omega = lambda.plus_small(excess);
            const double east = to.cosine * omega.sine;
            const double north = from.cosine * to.sine - from.sine * to.cosine * omega.cosine;
            // The tiny term keeps the azimuth continuous at the antipode itself.
            const Angle sigma{std::sqrt(east * east + north * north + 1e-24),
                              from.sine * to.sine + from.cosine * to.cosine * omega.cosine};
            const double arc = sigma.radians();
            const double sin_alpha = from.cosine * east / sigma.sine;
            const double cos2_alpha = 1 - sin_alpha * sin_alpha;
            // m is his cos(2 sigma_m).
            const double m = cos2_alpha > 1e-14 ? sigma.cosine - 2 * from.sine * to.sine / cos2_alpha : 0;
            const double n = sigma.cosine * (2 * m * m - 1);
            const double c = f_ / 16 * cos2_alpha * (4 + f_ * (4 - 3 * cos2_alpha));
            const double implied = (1 - c) * f_ * sin_alpha * (arc + c * sigma.sine * (m + c * n));
            if (std::abs(implied - excess) > 1e-9 && round < 64) {
                (implied > excess ? low : high) = excess;
                excess = round < 4 && implied > low && implied < high ? implied : (low + high) / 2;
                continue;
            }
            const double root = std::sqrt(1 + cos2_alpha * (per_b2_ / per_a2_ - 1));
            const double k = (root - 1) / (root + 1);
            const double h = k * (1 - 3 * k * k / 8);
            const double last = h / 6 * m * (4 * sigma.sine * sigma.sine - 3) * (4 * m * m - 3);
            const double length =
                b * (1 + k * k / 4) / (1 - k) * (arc - h * sigma.sine * (m + h / 4 * (n - last)));
            // ds = a sin(alpha) d(lambda) makes up for what is left of the error in longitude.
            return length + a_ * sin_alpha * (implied - excess);
        }
    }

    double a_;
    double f_;
    double per_a2_;
    double per_b2_;
    double least_curvature2_;
    double most_curvature2_;
};

}  // namespace shoal::geometry
