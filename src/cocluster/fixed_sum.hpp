// Areas are summed as integers, so that no order of addition, on either device, changes a bit of them.
#pragma once

#include <bit>
#include <cstdint>

#include "cocluster/plane.hpp"

namespace shoal::cocluster {

// The power of two that brings a positive number into [2^(bits - 1), 2^bits).
SHOAL_HD inline double scale_to_bits(double value, int bits) {
    constexpr int bias = 1023;
    constexpr int mantissa_bits = 52;
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> mantissa_bits) - bias;
    return std::bit_cast<double>(static_cast<std::uint64_t>(bits - 1 - exponent + bias) << mantissa_bits);
}

// 64 bits before the point and 32 after. The halves wrap around and never carry, so only the total need be in
// range, not the sums on the way.
struct alignas(16) FixedSum {
    static constexpr double fraction_scale = 0x1p32;

    std::uint64_t whole;
    std::uint64_t fraction;

    // Rounds toward zero, so that opposite terms cancel.
    SHOAL_HD static FixedSum of(double term) {
        const auto whole = static_cast<std::int64_t>(term);
        const auto fraction = static_cast<std::int64_t>((term - static_cast<double>(whole)) * fraction_scale);
        return {static_cast<std::uint64_t>(whole), static_cast<std::uint64_t>(fraction)};
    }

    SHOAL_HD void add(const FixedSum& other, int times = 1) {
        whole += other.whole * static_cast<std::uint64_t>(times);
        fraction += other.fraction * static_cast<std::uint64_t>(times);
    }

    SHOAL_HD void add_atomically(const FixedSum& other) {
        if (other.whole != 0) atomic::add(whole, other.whole);
        if (other.fraction != 0) atomic::add(fraction, other.fraction);
    }

    SHOAL_HD double value() const {
        return static_cast<double>(static_cast<std::int64_t>(whole)) +
               static_cast<double>(static_cast<std::int64_t>(fraction)) / fraction_scale;
    }
};

// Measures a region within a box of some area by the trapezoids under its boundary. The origin and the unit
// are the box's own, so a small polygon loses no digits to a large neighbour or to large coordinates.
class Frame {
public:
    SHOAL_HD explicit Frame(const Rectangle& box) : box_(box), scale_(scale_to_bits(area_of(box), 61)) {}

    SHOAL_HD const Rectangle& box() const { return box_; }
    SHOAL_HD Point local(Point p) const { return {p.x - box_.low[0], p.y - box_.low[1]}; }

    // For local points. Positive along the top of a region that lies left of its boundary.
    SHOAL_HD FixedSum trapezoid(Point from, Point to) const {
        return FixedSum::of((from.x - to.x) * (from.y + to.y) * scale_);
    }

    SHOAL_HD double area(const FixedSum& trapezoids) const { return trapezoids.value() / (2 * scale_); }

private:
    Rectangle box_;
    double scale_;
};

}  // namespace shoal::cocluster
