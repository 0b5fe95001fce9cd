#include "engines/hmm/emissions/columns/special_functions.hpp"

#include <eigen3/unsupported/Eigen/SpecialFunctions>
#include <numbers>
#include <utility>

#include "core/portable.hpp"

namespace shoal::hmm {
namespace {

namespace cephes = Eigen::numext;

// Solves f(x) = 0 by the secant method, for an f that is nearly a line of about that slope. Each step raises
// the error to the power 1.6, so the last one, which is not checked, leaves about 1e-10.
template <class F>
double solve_nearly_linear(const F& f, double x, double slope) {
    constexpr int most_steps = 20;
    constexpr double tolerance = 1e-6;
    double y = f(x);
    for (int i = 0; i < most_steps; ++i) {
        const double step = -y / slope;
        x += step;
        if (std::abs(step) <= tolerance * std::abs(x)) break;
        const double before = std::exchange(y, f(x));
        if (y != before) slope = (y - before) / step;
    }
    return x;
}

// This falls from infinity to 0.
double digamma_gap(double x) {
    return std::log(x) - cephes::digamma(x);
}

}  // namespace

double log_gamma(double x) {
    int sign = 0;  // Plain lgamma writes the sign to a global, which threads would share.
    return lgamma_r(x, &sign);
}

double log_scaled_bessel(double x) {
    return std::log(cephes::bessel_i0e(x));
}

// The first guess is Minka's (Estimating a Gamma distribution, 2002). For a large shape it is more accurate
// than digamma_gap.
double gamma_shape(double gap) {
    if (gap <= 0) return infinity;
    const double guess = (3 - gap + std::sqrt((gap - 3) * (gap - 3) + 24 * gap)) / (12 * gap);
    if (guess > 1e4) return guess;
    return solve_nearly_linear([&](double a) { return 1 / digamma_gap(a) - 1 / gap; }, guess,
                               guess > 1 ? 2 : 1.7);
}

// The left side is near 1 / (v (v + 1/2)) for large v, and near 2 / v for small v.
double student_degrees(double gap) {
    if (gap <= 1e-8) return infinity;
    const auto excess = [&](double v) { return (digamma_gap(v / 2) - digamma_gap((v + 1) / 2)) / gap; };
    const double guess = gap < 4 ? 1 / std::sqrt(gap) : 2 / gap;
    // The unknown is 1 + log(v / guess), which keeps v positive.
    return guess * std::exp(solve_nearly_linear(
                                [&](double u) { return std::log(excess(guess * std::exp(u - 1))); }, 1, -2) -
                            1);
}

// The first guess is that of Banerjee and others (JMLR, 2005). Near 1, a series is more accurate.
double concentration_of(double length) {
    const double rest = 1 - length;
    if (rest < 1e-4) return rest > 0 ? 1 / (rest * (2 - rest * (1 + rest))) : infinity;
    if (length < 1e-6) return 2 * length;
    const double guess = length * (2 - length * length) / (1 - length * length);
    const auto odds = [](double r) { return r / (1 - r); };
    return solve_nearly_linear([&](double x) { return odds(mean_resultant(x)) - odds(length); }, guess,
                               0.5 + 1.5 * length);
}

double mean_resultant(double concentration) {
    return cephes::bessel_i1e(concentration) / cephes::bessel_i0e(concentration);
}

double normal_cdf(double z) {
    return std::erfc(-z / std::numbers::sqrt2) / 2;
}

// The incomplete beta function loses digits as the degrees grow. There, Fisher's expansion takes over.
double student_cdf(double degrees, double z) {
    const double squared = z * z;
    if (degrees > 1e6)
        return normal_cdf(z * (1 - 1 / (4 * degrees)) /
                          std::sqrt(1 + std::min(squared, 1e4) / (2 * degrees)));
    const double tail = squared < 1 ? 1 - cephes::betainc(0.5, degrees / 2, squared / (degrees + squared))
                                    : cephes::betainc(degrees / 2, 0.5, degrees / (degrees + squared));
    return z < 0 ? tail / 2 : 1 - tail / 2;
}

// Eigen ends its series after 2,000 terms, which a large shape would exceed. There, the first two terms of
// Temme's uniform expansion (DLMF 8.12) are good to 1e-10.
double gamma_cdf(double shape, double x) {
    if (x == 0 || x == infinity) return x == 0 ? 0 : 1;
    if (shape < 4e4) return cephes::igamma(shape, x);
    const double excess = x / shape - 1;
    const double eta = std::copysign(std::sqrt(2 * std::max(excess - std::log1p(excess), 0.0)), excess);
    const double c0 = std::abs(eta) < 1e-3 ? eta / 12 - 1.0 / 3 : 1 / excess - 1 / eta;
    return normal_cdf(eta * std::sqrt(shape)) -
           c0 * std::exp(-shape * eta * eta / 2) / std::sqrt(2 * std::numbers::pi * shape);
}

}  // namespace shoal::hmm
