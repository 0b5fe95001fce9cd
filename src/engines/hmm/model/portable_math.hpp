// An exponential and a logarithm that give the same bits on every device, which those of the math libraries
// do not. They use only the basic operations, and are accurate to a few units in the last place.
#pragma once

#include "core/portable.hpp"

namespace shoal::hmm {

// These two add up to log(2). The first has so few digits that its product with an exponent is exact.
inline constexpr double log_two_high = 0x1.62e42feep-1;
inline constexpr double log_two_low = 0x1.a39ef35793c76p-33;

// Takes the coefficients from the constant on, two at a time. That halves the chain of operations that wait
// for each other.
template <class... Rest>
SHOAL_HD double polynomial(double x, double constant, double linear, Rest... rest) {
    if constexpr (sizeof...(rest) == 0) {
        return constant + x * linear;
    } else {
        return (constant + x * linear) + (x * x) * polynomial(x, rest...);
    }
}

// Returns the value or 0. A mask takes the place of a branch, so that a loop around this can be vectorised.
SHOAL_HD inline double kept_if(bool condition, double value) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & (condition ? ~std::uint64_t{0} : 0));
}

// x must not be positive. The result is 0 below -700, and for NaN.
SHOAL_HD inline double portable_exp(double x) {
    // With x = k log(2) + r, exp(x) = 2^k exp(r). Adding `shift` rounds to a whole number in the lowest bits.
    constexpr double shift = 0x1.8p52;
    const double shifted = x * 1.4426950408889634 + shift;
    const double k = shifted - shift;
    const double r = (x - k * log_two_high) - k * log_two_low;
    const double series =
        polynomial(r, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                   1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800);
    const double result =
        series * std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) + 1023) << 52U);
    return kept_if(x > -700, result);
}

// x must be finite, and at least 0.75.
SHOAL_HD inline double portable_log(double x) {
    // With x = 2^k m and m near 1, log(m) = 2 atanh(s), where s = (m - 1) / (m + 1).
    constexpr auto root_of_half = std::bit_cast<std::uint64_t>(0.7071067811865476);
    constexpr auto two_to_52 = std::bit_cast<std::uint64_t>(0x1p52);
    const auto bits = std::bit_cast<std::uint64_t>(x);
    const std::uint64_t exponent = (bits - root_of_half) >> 52U;
    const double k = std::bit_cast<double>(two_to_52 + exponent) - 0x1p52;
    const auto m = std::bit_cast<double>(bits - (exponent << 52U));
    const double s = (m - 1) / (m + 1);
    const double series = polynomial(s * s, 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13,
                                     2.0 / 15, 2.0 / 17, 2.0 / 19);
    return k * log_two_high + (s * series + k * log_two_low);
}

// x must be finite and not negative. The second term restores the digits that 1 + x lost.
SHOAL_HD inline double portable_log1p(double x) {
    const double sum = 1 + x;
    return portable_log(sum) + (x - (sum - 1)) / sum;
}

}  // namespace shoal::hmm
