// The three semirings in which a sweep can run. In Max a sweep is Viterbi's algorithm. In Real or Log it is
// the forward algorithm, or, with the transposed matrix, the backward algorithm.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/portable.hpp"

namespace shoal::hmm {

enum class Semiring : std::uint8_t { real, log, max };

// Plain probabilities, rescaled at every step. A positive factor is raised to at least `least`, so no product
// of three underflows, and a zero always means impossible. That adds less than 2^-90 of any total that is at
// least underflow_risk. A sweep flags a smaller total, and its sequence is then swept again in Log.
struct Real {
    static constexpr Semiring semiring = Semiring::real;
    static constexpr double zero = 0;
    static constexpr double one = 1;
    static constexpr double least = 0x1p-330;
    static constexpr double log_of_least = -228.7;  // It is rounded up.
    static constexpr double underflow_risk = 0x1p-120;

    SHOAL_HD static double plus(double a, double b) { return a + b; }
    SHOAL_HD static double times(double a, double b) { return a * b; }
    SHOAL_HD static double multiply_add(double a, double b, double sum) {
#ifdef __CUDA_ARCH__
        return fma(a, b, sum);
#else
        return a * b + sum;
#endif
    }
    SHOAL_HD static double inverse(double a) { return 1 / a; }
    SHOAL_HD static double floored(double a) { return a > 0 && a < least ? least : a; }
    SHOAL_HD static bool is_near_underflow(double a) { return a > 0 && a < underflow_risk; }

    static double from_probability(double p) { return floored(p); }
    // Returns exp(score) / exp(peak).
    SHOAL_HD static double from_logs(double score, double peak) {
        if (score == -infinity) return 0;
        return std::exp(score - peak < log_of_least ? log_of_least : score - peak);
    }
    SHOAL_HD static double probability(double a) { return a; }
};

// What the two semirings of logarithms share.
struct Logarithms {
    static constexpr double zero = -infinity;
    static constexpr double one = 0;

    SHOAL_HD static double times(double a, double b) { return a + b; }
    SHOAL_HD static double inverse(double a) { return -a; }
    SHOAL_HD static double floored(double a) { return a; }
    SHOAL_HD static bool is_near_underflow(double /*a*/) { return false; }
    SHOAL_HD static double probability(double a) { return std::exp(a); }
};

// Sums of log-probabilities. They are slow, but cannot underflow.
struct Log : Logarithms {
    static constexpr Semiring semiring = Semiring::log;
    // A term this far below another is lost in rounding.
    static constexpr double negligible = -45;

    SHOAL_HD static double plus(double a, double b) {
        const double high = a > b ? a : b;
        const double gap = (a > b ? b : a) - high;  // This is NaN if both are -infinity.
        return gap > negligible ? high + std::log1p(std::exp(gap)) : high;
    }
    SHOAL_HD static double multiply_add(double a, double b, double sum) { return plus(a + b, sum); }

    static double from_probability(double p) { return std::log(p); }
    SHOAL_HD static double from_logs(double score, double peak) { return score - peak; }
};

// Maxima of log-probabilities. Scores are rounded to multiples of 2^-32, so sums above -2^21 are exact and
// equally good paths tie. Lower sums are rounded, but alike on every device, because a maximum does not
// depend on the order of its terms.
struct Max : Logarithms {
    static constexpr Semiring semiring = Semiring::max;

    SHOAL_HD static double plus(double a, double b) { return a > b ? a : b; }
    SHOAL_HD static double multiply_add(double a, double b, double sum) { return plus(a + b, sum); }

    SHOAL_HD static double on_grid(double score) {
        return std::abs(score) < 0x1p20 ? std::rint(score * 0x1p32) * 0x1p-32 : score;
    }
    static double from_probability(double p) { return on_grid(std::log(p)); }
    SHOAL_HD static double from_logs(double score, double peak) { return on_grid(score) - on_grid(peak); }
};

// Calls body(S{}) for the struct S that implements a semiring.
template <class Body>
void with_semiring(Semiring semiring, const Body& body) {
    switch (semiring) {
        case Semiring::real:
            return body(Real{});
        case Semiring::log:
            return body(Log{});
        case Semiring::max:
            return body(Max{});
    }
}

}  // namespace shoal::hmm
