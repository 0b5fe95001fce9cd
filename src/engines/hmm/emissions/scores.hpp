// The user supplies each step's log-likelihood in each state, from a model of their own. There are no
// emission parameters, so training changes only the start and the transitions, and a sample is only a path.
#pragma once

#include "engines/hmm/emissions/family.hpp"

namespace shoal::hmm {

struct GivenScores : WithoutVariances {
    static void read(const Job& /*job*/, Fields& /*fields*/, Model& model) {
        model.dimensions = model.states;
    }
    static std::size_t free_parameters(const Model& /*model*/) { return 0; }
    static EmissionSizes sizes(const Model& /*model*/) { return {.score_work = 1}; }
    // The observations name the states by their position. Equal moments keep them in that order.
    static Moments moments(const Model& /*model*/, std::size_t /*state*/, std::size_t /*dimension*/) {
        return {0, 0};
    }

    static void prepare(Cpu& /*cpu*/, const Model& /*model*/, PreparedSequences& /*sequences*/) {}
    static void write_parameters(const Job& /*job*/, const Model& /*model*/, std::size_t /*state*/,
                                 FunctionRef<void(double)> /*append*/) {}
    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        copy_scores(data.numbers_of(step), data.dimensions, first, scores);
    }

    SHOAL_HD static void accumulate(const EmissionData& /*data*/, std::size_t /*step*/,
                                    const WeightedStep& /*weighted*/) {}
    static void update(const StateUpdate& /*update*/) {}
    static void set_uniform(Cpu& /*cpu*/, const DataSummary& /*data*/, Model& /*model*/) {}
    static void randomise(const Seeding& /*seeding*/, Model& /*model*/) {}

    static Sampler sampler(const Job& /*job*/, const Model& /*model*/) {
        return [](Draws& /*draws*/, std::size_t /*state*/, const SampledStep& /*step*/) {};
    }
};

}  // namespace shoal::hmm
