// Each state emits D independent counts, whose means are its row of `rates`. Each is a PoissonColumn.
#pragma once

#include "engines/hmm/emissions/columns/column_families.hpp"

namespace shoal::hmm {

struct Poisson : WithoutVariances {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model) { return model.rates.size(); }
    static void moments(const Model& model, std::size_t state, const Moments& moments);
    static double cdf(const Model& model, std::size_t state, std::size_t dimension, double x) {
        return PoissonColumn::cdf({model.rates[state * model.dimensions + dimension]}, x);
    }

    static void prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences);

    static std::size_t parameter_rows(const Model& model) {
        return PoissonColumn::parameter_rows * model.dimensions;
    }
    static void write_parameters(const Job& job, const Model& model, std::size_t state,
                                 FunctionRef<void(double)> append);

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        const double* x = data.numbers_of(step);
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            const double* own = data.parameters + PoissonColumn::parameter_rows * d * data.states + first;
            if (!is_missing(x[d])) PoissonColumn::score(x + d, own, data.states, scores);
        }
    }
    static double score_work(const Model& model) { return static_cast<double>(model.dimensions); }

    static std::size_t statistic_rows(const Model& model) {
        return PoissonColumn::statistic_rows * model.dimensions;
    }
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        const double* x = data.numbers_of(step);
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            if (!is_missing(x[d]))
                PoissonColumn::accumulate(x + d, nullptr,
                                          weighted.column(0, PoissonColumn::statistic_rows * d));
        }
    }
    static void update(const StateUpdate& update);
    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);

    class Sampler {
    public:
        Sampler(const Job& /*job*/, const Model& model) : model_(model) {}
        void draw(Random& random, std::size_t state, const SampledStep& step);

    private:
        const Model& model_;
        std::normal_distribution<double> normal_;
    };
};

}  // namespace shoal::hmm
