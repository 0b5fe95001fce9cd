// The families of one column. The kinds `columns`, `gaussian` and `poisson` are all made of these.
//
// Each family has a ColumnLaw for the host, and a struct with the work of every step:
//
// - derive(x, numbers) turns an observation into `numbers` numbers. It runs once, on the host, so both
//   devices get the same bits of a logarithm or a cosine.
// - score and accumulate get those numbers as x, and are not called if they are missing. `own` is the first
//   of the column's parameter_rows, each of which is k long.
#pragma once

#include "engines/hmm/emissions/family.hpp"
#include "engines/hmm/model/portable_math.hpp"

namespace shoal::hmm {

// The statistics of one column in one state, with the settings of their update.
struct ColumnCounts {
    const double* sums;
    std::size_t stride;
    double centre = 0;
    double floor = 0;  // variances.hpp says what this bounds in each family.
    double pseudocount = 0;

    double operator[](std::size_t row) const { return sums[row * stride]; }
};

struct ColumnGuess {
    double mean;
    double variance;
    const DataSummary& data;
    std::size_t dimension;
};

// The members are those of an EmissionFamily, but for one dimension and one state.
class ColumnLaw {
public:
    virtual void write_parameters(const ColumnParameters& p, FunctionRef<void(double)> append) const = 0;
    virtual void update(const ColumnCounts& counts, ColumnParameters& p) const = 0;
    // Returns the parameters with about that mean and variance.
    virtual ColumnParameters guess(const ColumnGuess& guess) const = 0;
    virtual Moments moments(const ColumnParameters& p) const = 0;
    // Returns the probability of a smaller value, plus half that of an equal one.
    virtual double cdf(const ColumnParameters& p, double x) const = 0;
    virtual double draw(Draws& draws, const ColumnParameters& p) const = 0;

protected:
    ~ColumnLaw() = default;
};

const ColumnLaw& law_of(ColumnFamily family);

// Most families read an observation as it is.
struct PlainColumn {
    static constexpr std::size_t numbers = 1;
    static void derive(double x, double* derived) { derived[0] = x; }
};

// The parameters are the mean, 1 / the standard deviation, and the log density at the mean. The statistics
// are the weight, and the first and second moments about the centre.
struct GaussianColumn : PlainColumn {
    static constexpr std::size_t parameter_rows = 3;
    static constexpr std::size_t statistic_rows = 3;

    template <std::size_t N>
    SHOAL_HD static void score(const double* x, const double* own, std::size_t k, double (&scores)[N]) {
        for_lanes<N>([&](std::size_t n) {
            const double z = (x[0] - own[n]) * own[k + n];
            scores[n] += own[2 * k + n] - z * z / 2;
        });
    }
    SHOAL_HD static void accumulate(const double* x, const double* /*own*/, const WeightedStep& weighted) {
        const double value = x[0];
        const auto centred = [&](std::size_t j) { return value - weighted.centres[j]; };
        weighted.add_weight(0);
        weighted.add(1, centred);
        weighted.add(2, [&](std::size_t j) { return square(centred(j)); });
    }
    // These return the weighted mean, and the weighted sum of the squared distances from it.
    static double mean(const ColumnCounts& counts) { return counts.centre + counts[1] / counts[0]; }
    static double scatter(const ColumnCounts& counts);
};

// With q = ((x - location) / scale)^2 / v, the log density is a constant - (v + 1) / 2 * log(1 + q). It is a
// Gaussian whose precision has a random factor, and the expected factor is u = (1 + 1 / v) / (1 + q).
struct StudentColumn : PlainColumn {
    enum Row : std::uint8_t { location, inverse_width, exponent, log_peak, most_u, log_most_u };
    static constexpr std::size_t parameter_rows = 6;
    // They are the weight, a Gaussian's three with u times the weight, and the sum of u - 1 - log(u).
    static constexpr std::size_t statistic_rows = 5;

    SHOAL_HD static double q_of(double x, const double* own, std::size_t k) {
        const double q = square((x - own[location * k]) * own[inverse_width * k]);
        return q < 1e300 ? q : 1e300;
    }
    template <std::size_t N>
    SHOAL_HD static void score(const double* x, const double* own, std::size_t k, double (&scores)[N]) {
        for_lanes<N>([&](std::size_t n) {
            scores[n] +=
                own[log_peak * k + n] - own[exponent * k + n] * portable_log1p(q_of(x[0], own + n, k));
        });
    }
    SHOAL_HD static void accumulate(const double* x, const double* own, const WeightedStep& weighted) {
        const std::size_t k = weighted.states;
        const double value = x[0];
        weighted.for_states([&](std::size_t j, double weight) {
            const double q = q_of(value, own + j, k);
            const double u = own[most_u * k + j] / (1 + q);
            const double centred = value - weighted.centres[j];
            double* sums = weighted.sums + j;
            sums[0] += weight;
            sums[k] += weight * u;
            sums[2 * k] += weight * u * centred;
            sums[3 * k] += weight * u * centred * centred;
            sums[4 * k] += weight * (u - 1 - (own[log_most_u * k + j] - portable_log1p(q)));
        });
    }
};

// The numbers are x and log(x). The parameters are log(zero), and the three coefficients of the log density
// c + (shape - 1) log(x) - rate * x.
struct GammaColumn {
    static constexpr std::size_t numbers = 2;
    static constexpr std::size_t parameter_rows = 4;
    // They are the weights of positive values and of zeros, and the sums of x and log(x).
    static constexpr std::size_t statistic_rows = 4;
    // A state of zeros may have fewer positive values than this. They cannot tell a shape, so it keeps its
    // own.
    static constexpr double least_weight = 2;

    static void derive(double x, double* derived) {
        derived[0] = x;
        derived[1] = x == 0 ? 0 : std::log(x);
    }
    template <std::size_t N>
    SHOAL_HD static void score(const double* x, const double* own, std::size_t k, double (&scores)[N]) {
        if (x[0] == 0) return for_lanes<N>([&](std::size_t n) { scores[n] += own[n]; });
        for_lanes<N>(
            [&](std::size_t n) { scores[n] += own[k + n] + own[2 * k + n] * x[1] - own[3 * k + n] * x[0]; });
    }
    SHOAL_HD static void accumulate(const double* x, const double* /*own*/, const WeightedStep& weighted) {
        const double value = x[0];
        const double logarithm = x[1];
        if (value == 0) return weighted.add_weight(1);
        weighted.add_weight(0);
        weighted.add(2, [&](std::size_t /*j*/) { return value; });
        weighted.add(3, [&](std::size_t /*j*/) { return logarithm; });
    }
};

// The numbers are the cosine and the sine. The parameters are those of the mean, half the concentration, and
// the log density at the mean. The chord between two angles has the square 2 - 2 cos(x - mean), and unlike
// the cosine it keeps its digits when they are close.
struct VonMisesColumn {
    static constexpr std::size_t numbers = 2;
    static constexpr std::size_t parameter_rows = 4;
    static constexpr std::size_t statistic_rows = 3;  // They are the weight, and the sums of the two numbers.

    static void derive(double x, double* derived) {
        derived[0] = std::cos(x);
        derived[1] = std::sin(x);
    }
    template <std::size_t N>
    SHOAL_HD static void score(const double* x, const double* own, std::size_t k, double (&scores)[N]) {
        for_lanes<N>([&](std::size_t n) {
            scores[n] +=
                own[3 * k + n] - own[2 * k + n] * (square(x[0] - own[n]) + square(x[1] - own[k + n]));
        });
    }
    SHOAL_HD static void accumulate(const double* x, const double* /*own*/, const WeightedStep& weighted) {
        const double cosine = x[0];
        const double sine = x[1];
        weighted.add_weight(0);
        weighted.add(1, [&](std::size_t /*j*/) { return cosine; });
        weighted.add(2, [&](std::size_t /*j*/) { return sine; });
    }
};

// Each of the two values has a row of its log-probability, and one of its weight.
struct BernoulliColumn : PlainColumn {
    static constexpr std::size_t parameter_rows = 2;
    static constexpr std::size_t statistic_rows = 2;

    template <std::size_t N>
    SHOAL_HD static void score(const double* x, const double* own, std::size_t k, double (&scores)[N]) {
        const double* row = own + (x[0] == 0 ? 0 : k);
        for_lanes<N>([&](std::size_t n) { scores[n] += row[n]; });
    }
    SHOAL_HD static void accumulate(const double* x, const double* /*own*/, const WeightedStep& weighted) {
        weighted.add_weight(x[0] == 0 ? 0 : 1);
    }
};

// The parameters are the rate and its logarithm. The statistics are the weight and the sum of the counts.
struct PoissonColumn : PlainColumn {
    static constexpr std::size_t parameter_rows = 2;
    static constexpr std::size_t statistic_rows = 2;

    // Returns -log(count!), which is the same in every state, or 0 for a missing count.
    static double shared_score(double count);
    template <std::size_t N>
    SHOAL_HD static void score(const double* x, const double* own, std::size_t k, double (&scores)[N]) {
        // A rate of 0 has the logarithm -infinity, and 0 times that is NaN.
        if (x[0] == 0) return for_lanes<N>([&](std::size_t n) { scores[n] -= own[n]; });
        for_lanes<N>([&](std::size_t n) { scores[n] += x[0] * own[k + n] - own[n]; });
    }
    SHOAL_HD static void accumulate(const double* x, const double* /*own*/, const WeightedStep& weighted) {
        const double count = x[0];
        weighted.add_weight(0);
        weighted.add(1, [&](std::size_t /*j*/) { return count; });
    }
};

// Returns body(C{}) for the struct C that implements a column's family.
template <class Body>
SHOAL_HD auto with_column(ColumnFamily family, const Body& body) {
    switch (family) {
        case ColumnFamily::gaussian:
            return body(GaussianColumn{});
        case ColumnFamily::student_t:
            return body(StudentColumn{});
        case ColumnFamily::gamma:
            return body(GammaColumn{});
        case ColumnFamily::von_mises:
            return body(VonMisesColumn{});
        case ColumnFamily::bernoulli:
            return body(BernoulliColumn{});
        case ColumnFamily::poisson:
            return body(PoissonColumn{});
    }
    __builtin_unreachable();
}

// Calls body(C{}, dimension) for each column of a model.
template <class Body>
void for_families(const Model& model, const Body& body) {
    for (std::size_t d = 0; d < model.dimensions; ++d)
        with_column(model.family_of(d), [&](auto column) { body(column, d); });
}

// The members of an EmissionFamily whose dimensions are independent, and so follow from each one's ColumnLaw.
struct Marginals {
    // Angles get their circular mean and variance.
    static Moments moments(const Model& model, std::size_t state, std::size_t dimension);
    static double cdf(const Model& model, std::size_t state, std::size_t dimension, double x);

    // Replaces each observation by the numbers that its family derives from it.
    static void prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences);
    // In Family::columns, a row with the number of each column's family comes before that family's rows. So a
    // kernel needs nothing else to know the families, and each fit of a batch can have its own.
    static void write_parameters(const Job& job, const Model& model, std::size_t state,
                                 FunctionRef<void(double)> append);
    static Sampler sampler(const Job& job, const Model& model);
};

// The members for every step of a family whose dimensions are all columns C. Each dimension has the rows of
// C.
template <class C>
struct RepeatedColumn {
    static constexpr bool has_centres = std::same_as<C, GaussianColumn>;

    static EmissionSizes sizes(const Model& model) {
        const std::size_t n = model.dimensions;
        return {C::parameter_rows * n, C::statistic_rows * n, has_centres ? n : 0, static_cast<double>(n)};
    }

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        const double* x = data.numbers_of(step);
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            const double* own = data.parameters + C::parameter_rows * d * data.states + first;
            if (!is_missing(x[d])) C::score(x + d, own, data.states, scores);
        }
    }

    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        const double* x = data.numbers_of(step);
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            if (!is_missing(x[d]))
                C::accumulate(x + d, nullptr, weighted.column(has_centres ? d : 0, C::statistic_rows * d));
        }
    }
};

}  // namespace shoal::hmm
