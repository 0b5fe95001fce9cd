// Each state emits D jointly normal numbers. `covariances` holds a D x D matrix for each state.
// Steps that miss some dimensions are gaps, which the host handles (prepared_sequences.hpp).
#pragma once

#include "engines/hmm/emissions/gaussian/gaussian.hpp"

namespace shoal::hmm {

struct FullGaussian : Gaussian {
    // A Gaussian has this many rows of parameters, and as many of statistics.
    SHOAL_HD static std::size_t rows(std::size_t dimensions) {
        return 1 + dimensions + dimensions * (dimensions + 1) / 2;
    }

    static EmissionSizes sizes(const Model& model) {
        const std::size_t n = model.dimensions;
        return {rows(n), rows(n), n, static_cast<double>(n * n) / 2};
    }
    static void prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences);

    // The rows are the log density at the mean, the D means, and the lower triangle of the whitening matrix.
    static void write_parameters(const Job& job, const Model& model, std::size_t gaussian,
                                 FunctionRef<void(double)> append);

    // The squared Mahalanobis distance is the squared length of the whitened difference from the mean.
    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        const std::size_t k = data.states;
        if (const Index gap = data.gap(step); gap != no_index) {
            return copy_scores(data.gap_scores + gap * k, k, first, scores);
        }
        const double* x = data.numbers_of(step);
        const double* log_peak = data.parameters + first;
        const double* mean = log_peak + k;
        const double* whitening = mean + data.dimensions * k;
        double squares[N] = {};
        for (std::size_t row = 0; row < data.dimensions; ++row) {
            double z[N] = {};
            for (std::size_t d = 0; d <= row; ++d, whitening += k) {
                for_lanes<N>([&](std::size_t n) { z[n] += whitening[n] * (x[d] - mean[d * k + n]); });
            }
            for_lanes<N>([&](std::size_t n) { squares[n] += z[n] * z[n]; });
        }
        for_lanes<N>([&](std::size_t n) {
            const double score = log_peak[n] - squares[n] / 2;
            scores[n] = std::isnan(score) ? -infinity : score;  // An overflow may give NaN.
        });
    }

    // The rows are the weight, the D first moments, and the lower triangle of the second moments. This adds
    // the vector whose elements are value(dimension, state).
    template <class Value>
    SHOAL_HD static void add_moments(const WeightedStep& weighted, std::size_t dimensions, Value value) {
        weighted.add_weight(0);
        for (std::size_t d = 0, row = 1 + dimensions; d < dimensions; ++d) {
            weighted.add(1 + d, [&](std::size_t j) { return value(d, j); });
            for (std::size_t e = 0; e <= d; ++e)
                weighted.add(row++, [&](std::size_t j) { return value(d, j) * value(e, j); });
        }
    }
    // Adds to a full matrix the weighted products of the differences from the mean.
    static void add_scatter(const GaussianCounts& counts, std::size_t dimensions, double* matrix);

    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        if (const Index gap = data.gap(step); gap != no_index) {
            for (std::size_t j = weighted.begin; j < weighted.end; ++j)
                weighted.gap_weights[gap * data.states + j] = weighted.weights[j - weighted.begin];
            return;
        }
        const double* x = data.numbers_of(step);
        add_moments(weighted, data.dimensions,
                    [&](std::size_t d, std::size_t j) { return weighted.centred(x, d, j); });
    }
    static void count_steps(const Model& model, const Counts& counts, std::size_t gaussian,
                            std::span<double> weights);
    static void update(const StateUpdate& update);

    static Sampler sampler(const Job& job, const Model& model);
};

}  // namespace shoal::hmm
