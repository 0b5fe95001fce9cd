// Areas are summed in fixed point. Integer addition is associative, so the order in which threads add their
// terms cannot change a result.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>

#include "engines/cocluster/layer.hpp"

namespace shoal::cocluster {

// Returns the power of two that scales a positive number into [2^(bits - 1), 2^bits).
SHOAL_HD inline double scale_to_bits(double value, int bits) {
    constexpr int bias = 1023;
    constexpr int mantissa_bits = 52;
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> mantissa_bits) - bias;
    return std::bit_cast<double>(static_cast<std::uint64_t>(bits - 1 - exponent + bias) << mantissa_bits);
}

// A fixed-point number with 64 bits before the point and 32 after it. The two halves are added separately and
// may wrap around, so only the final total must be in range.
struct alignas(16) FixedSum {
    static constexpr double fraction_scale = 0x1p32;

    std::uint64_t whole;
    std::uint64_t fraction;

    // This rounds toward zero, so that opposite terms cancel exactly.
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

// Measures a region inside a box as the sum of the trapezoids under its boundary (the shoelace formula). The
// box must have area. Its corner is the origin and its area sets the fixed-point unit, so a small region
// loses no digits to large coordinates.
class LocalFrame {
public:
    SHOAL_HD explicit LocalFrame(const Rectangle& box) : box_(box), scale_(scale_to_bits(area_of(box), 61)) {
        assert(area_of(box) > 0);
    }

    SHOAL_HD const Rectangle& box() const { return box_; }
    SHOAL_HD Point local(Point p) const { return {p.x - box_.low[0], p.y - box_.low[1]}; }

    // Takes local points. The result is positive for an edge that runs to the left, as the top of a
    // counterclockwise ring does.
    SHOAL_HD FixedSum trapezoid(Point from, Point to) const {
        return FixedSum::of((from.x - to.x) * (from.y + to.y) * scale_);
    }

    SHOAL_HD double area(const FixedSum& trapezoids) const { return trapezoids.value() / (2 * scale_); }

private:
    Rectangle box_;
    double scale_;
};

}  // namespace shoal::cocluster
