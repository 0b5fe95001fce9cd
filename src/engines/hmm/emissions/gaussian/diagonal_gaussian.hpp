// Each state emits D independent normal numbers. `covariances` holds their variances.
#pragma once

#include "engines/hmm/emissions/columns/column_families.hpp"
#include "engines/hmm/emissions/gaussian/gaussian.hpp"

namespace shoal::hmm {

struct DiagonalGaussian : Gaussian {
    // A Gaussian has the rows of a GaussianColumn for each dimension, as many of parameters as of statistics.
    SHOAL_HD static std::size_t rows(std::size_t dimensions) {
        return GaussianColumn::parameter_rows * dimensions;
    }

    static void prepare(Cpu& /*cpu*/, const Model& /*model*/, PreparedSequences& /*sequences*/) {}

    static std::size_t parameter_rows(const Model& model) { return rows(model.dimensions); }
    static void write_parameters(const Job& job, const Model& model, std::size_t gaussian,
                                 FunctionRef<void(double)> append);

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        const double* x = data.numbers_of(step);
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            if (!is_missing(x[d]))
                GaussianColumn::score(x + d, data.parameters + rows(d) * data.states + first, data.states,
                                      scores);
        }
    }
    static double score_work(const Model& model) { return static_cast<double>(model.dimensions); }

    static std::size_t statistic_rows(const Model& model) { return rows(model.dimensions); }
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        const double* x = data.numbers_of(step);
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            if (!is_missing(x[d])) GaussianColumn::accumulate(x + d, nullptr, weighted.column(d, rows(d)));
        }
    }
    static void count_steps(const Model& model, const Counts& counts, std::size_t gaussian,
                            std::span<double> weights);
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
