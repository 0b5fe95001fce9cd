// The E step of a model with few states, done by one thread from the first step to the last. A batch has
// thousands of such fits, so no sequence needs to be cut into chunks. Both devices run this source, and get
// the same bits.
//
// Every row has N numbers, one for each state, and is padded with states that the chain never enters. N is
// known to the compiler, so a row is a vector register on the CPU, and N registers on the GPU.
#pragma once

#include "engines/hmm/model/portable_math.hpp"
#include "engines/hmm/sweep/scoring.hpp"

namespace shoal::hmm {

// These are the two values of N.
inline constexpr std::size_t narrow_fit = 4;
inline constexpr std::size_t wide_fit = 8;

// A fit's input and its output both begin with these rows.
struct ChainRows {
    static constexpr std::size_t start = 0;
    static constexpr std::size_t transitions = 1;  // They take N rows.

    SHOAL_HD static constexpr std::size_t count(std::size_t width) { return transitions + width; }
};

// One model and its sequences. The positions are in the arrays of SmallFits.
struct SmallFit {
    std::size_t first_bound;
    std::size_t first_value;  // This is a position among the codes or the numbers.
    std::size_t input;        // The chain, the centres and the emission parameters start here.
    std::size_t output;       // The chain's counts and the emission statistics start here.
    std::uint32_t sequences;
    std::uint32_t dimensions;
    std::uint32_t centre_rows;
    std::uint32_t parameter_rows;
    std::uint32_t statistic_rows;
    std::uint16_t components;
    std::uint8_t states;
    Family family;
};

// The arguments of one round of E steps. All pointers are into the device's memory.
struct SmallFits {
    std::span<const SmallFit> fits;
    std::size_t width;
    std::size_t longest_sequence;
    std::size_t most_emission_rows;  // This counts centres, parameters and statistics together.
    const std::size_t* bounds;
    const std::int32_t* codes;
    const double* numbers;
    const double* inputs;
    double* outputs;
    // These leave out the shared scores. NaN marks a fit that came too near underflow to be trusted.
    double* log_likelihoods;
    StopToken stop;

    // Each step of a sequence keeps two rows between the sweeps.
    SHOAL_HD std::size_t trellis_size() const { return 2 * width * longest_sequence; }
};

// The trellis has its consecutive numbers `Stride` apart, so that the threads of a warp can interleave
// theirs.
template <std::size_t N, std::size_t Stride>
class SmallFitSweeps {
public:
    // `emissions` points to the fit's centres and parameters, and `statistics` to room for those. Either may
    // be a copy in faster memory.
    SHOAL_HD SmallFitSweeps(const SmallFits& all, const SmallFit& fit, const double* emissions,
                            double* statistics, double* trellis)
        : fit_(fit),
          bounds_(all.bounds + fit.first_bound),
          chain_(all.inputs + fit.input),
          centres_(emissions),
          chain_counts_(all.outputs + fit.output),
          statistics_(statistics),
          trellis_(trellis),
          stop_(all.stop),
          data_{.family = fit.family,
                .components = fit.components,
                .states = N,
                .dimensions = fit.dimensions,
                .parameters = emissions + fit.centre_rows * N,
                .codes = fit.dimensions == 0 ? all.codes + fit.first_value : nullptr,
                .numbers = fit.dimensions == 0 ? nullptr : all.numbers + fit.first_value,
                .shared_scores = nullptr,
                .gap_of_step = nullptr,
                .gap_scores = nullptr} {}

    // Writes the counts, and returns the log-likelihood or NaN.
    SHOAL_HD double run() const {
        for (std::size_t i = 0; i < ChainRows::count(N) * N; ++i) chain_counts_[i] = 0;
        for (std::size_t i = 0; i < fit_.statistic_rows * N; ++i) statistics_[i] = 0;
        Likelihood likelihood;
        for (std::size_t i = 0; i < fit_.sequences; ++i) {
            const std::size_t length = bounds_[i + 1] - bounds_[i];
            if (!sweep_forward(bounds_[i], length, likelihood) || !sweep_backward(bounds_[i], length))
                return missing_number;
        }
        return likelihood.logarithm();
    }

private:
    using Row = double[N];
    static constexpr std::size_t steps_between_polls = 64;

    // Totals are multiplied until they near underflow, which saves a logarithm at most steps.
    struct Likelihood {
        SHOAL_HD double logarithm() const { return log_part - portable_log(1 / product); }
        SHOAL_HD void multiply(double total, double log_peak) {
            log_part += log_peak;
            product *= total;
            if (product < 0x1p-800) *this = {logarithm(), 1};
        }

        double log_part = 0;
        double product = 1;
    };

    SHOAL_HD bool is_stopped(std::size_t step) const {
        return step % steps_between_polls == 0 && stop_.requested();
    }
    SHOAL_HD double transition(std::size_t from, std::size_t to) const {
        return chain_[(ChainRows::transitions + from) * N + to];
    }
    SHOAL_HD double& filtered(std::size_t step, std::size_t n) const {
        return trellis_[(2 * step * N + n) * Stride];
    }
    // This is the likelihood of the step in a state, divided by its probability given the steps before.
    SHOAL_HD double& evidence(std::size_t step, std::size_t n) const { return filtered(step, N + n); }

    template <class Combine>
    SHOAL_HD static double reduce(const Row& row, Combine combine) {
        const auto of_four = [&](std::size_t n) {
            return combine(combine(row[n], row[n + 2]), combine(row[n + 1], row[n + 3]));
        };
        if constexpr (N == narrow_fit) return of_four(0);
        return combine(of_four(0), of_four(N - narrow_fit));
    }
    SHOAL_HD static double largest(const Row& row) {
        return reduce(row, [](double a, double b) { return Max::plus(a, b); });
    }

    // Writes vector x matrix.
    SHOAL_HD static void multiply(const Row& vector, const Row (&matrix)[N], Row& product) {
        for_lanes<N>([&](std::size_t n) {
            double halves[2] = {vector[0] * matrix[0][n], vector[1] * matrix[1][n]};
            SHOAL_UNROLL
            for (std::size_t i = 2; i < N; ++i) halves[i % 2] += vector[i] * matrix[i][n];
            product[n] = halves[0] + halves[1];
        });
    }

    // Writes the step's likelihoods as multiples of the largest, and returns the log of that.
    SHOAL_HD double score(std::size_t step, const Row& padding, Row& emissions) const {
        Row scores;
        score_states(data_, step, 0, scores);
        for_lanes<N>([&](std::size_t n) { scores[n] += padding[n]; });
        const double peak = largest(scores);
        for_lanes<N>([&](std::size_t n) {
            const double least = kept_if(scores[n] > -infinity, Real::least);
            emissions[n] = Max::plus(portable_exp(scores[n] - peak), least);
        });
        return peak;
    }

    SHOAL_HD static double floored(double p) { return Max::plus(p, kept_if(p > 0, Real::least)); }

    SHOAL_HD bool sweep_forward(std::size_t first, std::size_t length, Likelihood& likelihood) const {
        Row matrix[N];
        Row predicted;
        Row padding;
        for (std::size_t i = 0; i < N; ++i) {
            for_lanes<N>([&](std::size_t n) { matrix[i][n] = transition(i, n); });
            predicted[i] = chain_[ChainRows::start * N + i];
            padding[i] = i < fit_.states ? 0 : -infinity;
        }
        for (std::size_t step = 0; step < length; ++step) {
            Row emissions;
            Row joint;
            const double peak = score(first + step, padding, emissions);
            for_lanes<N>([&](std::size_t n) { joint[n] = floored(predicted[n] * emissions[n]); });
            const double total = reduce(joint, [](double a, double b) { return a + b; });
            if (total < Real::underflow_risk || is_stopped(step)) return false;
            likelihood.multiply(total, peak);
            // The product does not wait for the division, which is slow.
            multiply(joint, matrix, predicted);
            const double factor = 1 / total;
            for_lanes<N>([&](std::size_t n) {
                predicted[n] *= factor;
                filtered(step, n) = joint[n] * factor;
                evidence(step, n) = emissions[n] * factor;
            });
        }
        return true;
    }

    // The backward vector is scaled by the forward sweep's factors, so its product with the filter is the
    // posterior (Rabiner, 1989). If it grows very large, a state that was floored may have mattered.
    SHOAL_HD bool sweep_backward(std::size_t first, std::size_t length) const {
        Row transposed[N];
        Row pairs[N] = {};
        Row backward;
        Row highest = {};
        Row onward = {};
        Row posterior = {};
        for (std::size_t i = 0; i < N; ++i) {
            for (std::size_t n = 0; n < N; ++n) transposed[i][n] = transition(n, i);
            backward[i] = 1;
        }
        for (std::size_t step = length; step-- > 0;) {
            if (is_stopped(step)) return false;
            SHOAL_UNROLL
            for (std::size_t i = 0; i < N; ++i) {
                const double from = filtered(step, i);
                for_lanes<N>([&](std::size_t n) { pairs[i][n] += from * onward[n]; });
            }
            for_lanes<N>([&](std::size_t n) {
                highest[n] = Max::plus(backward[n], highest[n]);
                posterior[n] = filtered(step, n) * backward[n];
                onward[n] = floored(evidence(step, n) * backward[n]);
            });
            multiply(onward, transposed, backward);
            const WeightedStep weighted{posterior, 0, N, N, statistics_, centres_, nullptr};
            with_family(data_.family,
                        [&](auto family) { decltype(family)::accumulate(data_, first + step, weighted); });
        }
        for (std::size_t i = 0; i < N; ++i) {
            chain_counts_[ChainRows::start * N + i] += posterior[i];
            for (std::size_t n = 0; n < N; ++n)
                chain_counts_[(ChainRows::transitions + i) * N + n] += pairs[i][n] * transition(i, n);
        }
        return largest(highest) * Real::underflow_risk < 1;
    }

    SmallFit fit_;
    const std::size_t* bounds_;
    const double* chain_;
    const double* centres_;
    double* chain_counts_;
    double* statistics_;
    double* trellis_;
    StopToken stop_;
    EmissionData data_;
};

}  // namespace shoal::hmm
