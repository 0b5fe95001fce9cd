// Each state emits D independent counts, whose means are its row of `rates`.
#pragma once

#include "engines/hmm/emissions/family.hpp"

namespace shoal::hmm {

struct Poisson : WithoutVariances {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model) { return model.rates.size(); }
    static void moments(const Model& model, std::size_t state, const Moments& moments);

    // The term -log(count!) is the shared score.
    static void prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences);

    // Each dimension has two rows: the rate and its logarithm.
    static std::size_t parameter_rows(const Model& model) { return 2 * model.dimensions; }
    static void write_parameters(const Job& job, const Model& model, std::size_t state,
                                 FunctionRef<void(double)> append);

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            const double count = data.numbers_of(step)[d];
            if (is_missing(count)) continue;
            const double* rate = data.parameters + 2 * d * data.states + first;
            const double* log_rate = rate + data.states;
            // A rate of 0 has the logarithm -infinity, and 0 times that is NaN.
            if (count == 0) {
                for_lanes<N>([&](std::size_t n) { scores[n] -= rate[n]; });
            } else {
                for_lanes<N>([&](std::size_t n) { scores[n] += count * log_rate[n] - rate[n]; });
            }
        }
    }
    static double score_work(const Model& model) { return static_cast<double>(model.dimensions); }

    // Each dimension has two rows: the weight and the sum of the counts.
    static std::size_t statistic_rows(const Model& model) { return 2 * model.dimensions; }
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            const double count = data.numbers_of(step)[d];
            if (is_missing(count)) continue;
            weighted.add_weight(2 * d);
            weighted.add(2 * d + 1, [&](std::size_t /*j*/) { return count; });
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
        double draw_count(Random& random, double rate);

        const Model& model_;
        std::normal_distribution<double> normal_;
    };
};

}  // namespace shoal::hmm
