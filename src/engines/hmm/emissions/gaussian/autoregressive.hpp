// Each state emits one normal number, whose mean is its intercept plus its coefficients times the P numbers
// before. A step that lacks one of those emits nothing.
#pragma once

#include "engines/hmm/emissions/gaussian/full_gaussian.hpp"

namespace shoal::hmm {

struct Autoregressive {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model);
    static EmissionSizes sizes(const Model& model) {
        return {3 + model.lags, FullGaussian::rows(1 + model.lags), 1, static_cast<double>(1 + model.lags)};
    }
    // The mean is the level to which the state returns, and the variance is that of one step.
    static Moments moments(const Model& model, std::size_t state, std::size_t /*dimension*/) {
        return {centre(model, state, 0), model.variances[state]};
    }

    // Returns the number that many steps before a step of one sequence. It may lie in the history, or be
    // missing.
    static double earlier_number(const Model& model, std::span<const double> sequence, std::size_t step,
                                 std::size_t lag);
    // Gives each step its number and then the P before it, the latest first. If one is missing, all are.
    static void prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences);

    // The rows are the intercept, the P coefficients, 1 / the standard deviation, and the log of the peak
    // density.
    static void write_parameters(const Job& job, const Model& model, std::size_t state,
                                 FunctionRef<void(double)> append);

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        const double* x = data.numbers_of(step);
        if (is_missing(x[0])) return;
        double errors[N];
        find_errors(data, x, first, errors);
        const double* scales = data.parameters + data.dimensions * data.states + first;
        for_lanes<N>([&](std::size_t n) {
            const double score = scales[data.states + n] - square(errors[n] * scales[n]) / 2;
            scores[n] = std::isnan(score) ? -infinity : score;  // An overflow may give NaN.
        });
    }

    // The statistics are the moments of a vector: the error of the current prediction, and the P numbers
    // before. The M step regresses that error on them, which loses fewer digits than regressing the number
    // itself.
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        const double* x = data.numbers_of(step);
        if (is_missing(x[0])) return;
        for (std::size_t j = weighted.begin; j < weighted.end; ++j) {
            double error[1];
            find_errors(data, x, j, error);
            WeightedStep own = weighted;
            own.weights += j - weighted.begin;
            own.begin = j;
            own.end = j + 1;
            FullGaussian::add_moments(own, data.dimensions, [&](std::size_t d, std::size_t /*state*/) {
                return d == 0 ? error[0] : x[d] - weighted.centres[j];
            });
        }
    }
    static double centre(const Model& model, std::size_t state, std::size_t row);
    static constexpr auto count_steps = FullGaussian::count_steps;
    static void update(const StateUpdate& update);
    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);

    static Sampler sampler(const Job& job, const Model& model);

private:
    // Writes how far the number lies above each state's prediction.
    template <std::size_t N>
    SHOAL_HD static void find_errors(const EmissionData& data, const double* x, std::size_t first,
                                     double (&errors)[N]) {
        const double* row = data.parameters + first;
        for_lanes<N>([&](std::size_t n) { errors[n] = x[0] - row[n]; });
        for (std::size_t lag = 1; lag < data.dimensions; ++lag) {
            row += data.states;
            for_lanes<N>([&](std::size_t n) { errors[n] -= row[n] * x[lag]; });
        }
    }
};

}  // namespace shoal::hmm
