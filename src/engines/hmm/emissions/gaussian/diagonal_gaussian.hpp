// Each state emits D independent normal numbers. `covariances` holds their variances.
#pragma once

#include "engines/hmm/emissions/gaussian/gaussian.hpp"

namespace shoal::hmm {

struct DiagonalGaussian : Gaussian {
    // A Gaussian has this many rows of parameters, and as many of statistics.
    SHOAL_HD static std::size_t rows(std::size_t dimensions) { return 3 * dimensions; }

    static void prepare(Cpu& /*cpu*/, const Model& /*model*/, PreparedSequences& /*sequences*/) {}

    // Each dimension has three rows: the mean, 1 / the standard deviation, and the log density at the mean.
    static std::size_t parameter_rows(const Model& model) { return rows(model.dimensions); }
    static void write_parameters(const Job& job, const Model& model, std::size_t gaussian,
                                 FunctionRef<void(double)> append);

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        const std::size_t k = data.states;
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            const double x = data.numbers_of(step)[d];
            if (is_missing(x)) continue;
            const double* own = data.parameters + 3 * d * k + first;
            for_lanes<N>([&](std::size_t n) {
                const double z = (x - own[n]) * own[k + n];
                scores[n] += own[2 * k + n] - z * z / 2;
            });
        }
    }
    static double score_work(const Model& model) { return static_cast<double>(model.dimensions); }

    // Each dimension has three rows: the weight, and the first and second moments about the centre.
    static std::size_t statistic_rows(const Model& model) { return rows(model.dimensions); }
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        const double* x = data.numbers_of(step);
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            if (is_missing(x[d])) continue;
            const auto centred = [&](std::size_t j) { return weighted.centred(x, d, j); };
            weighted.add_weight(3 * d);
            weighted.add(3 * d + 1, centred);
            weighted.add(3 * d + 2, [&](std::size_t j) { return centred(j) * centred(j); });
        }
    }
    static double gaussian_weight(const Model& model, const Counts& counts, std::size_t gaussian,
                                  std::size_t dimension);
    static void update(const StateUpdate& update);

    class Sampler {
    public:
        Sampler(const Job& /*job*/, const Model& model) : model_(model) {}
        void draw(Random& random, std::size_t gaussian, const SampledStep& step);

    private:
        const Model& model_;
        std::normal_distribution<double> normal_;
    };
};

}  // namespace shoal::hmm
