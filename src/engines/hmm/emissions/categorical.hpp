// Each state emits one of M symbols, with the probabilities in its row of `emission`.
#pragma once

#include "engines/hmm/emissions/family.hpp"

namespace shoal::hmm {

struct Categorical : WithoutVariances {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model) { return model.emission.size() - model.states; }
    static EmissionSizes sizes(const Model& model) {
        return {1 + model.symbols.size(), 1 + model.symbols.size()};
    }
    static Moments moments(const Model& model, std::size_t state, std::size_t dimension);

    static double log_probability(const Model& model, std::size_t state, std::size_t code) {
        return code == missing_code ? 0 : std::log(model.emission[state * model.symbols.size() + code - 1]);
    }
    static void prepare(Cpu& /*cpu*/, const Model& /*model*/, PreparedSequences& /*sequences*/) {}

    // Each code has a row of its log-probabilities. Only a batch of fits reads these. Other sweeps look up
    // whole rows of emissions, which ModelTables builds for each symbol.
    static void write_parameters(const Job& /*job*/, const Model& model, std::size_t state,
                                 FunctionRef<void(double)> append) {
        for (std::size_t code = 0; code <= model.symbols.size(); ++code)
            append(log_probability(model, state, code));
    }
    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        const double* row = data.parameters + data.codes[step] * data.states + first;
        for_lanes<N>([&](std::size_t n) { scores[n] = row[n]; });
    }

    // The statistics have one row for each code, missing_code included.
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        weighted.add_weight(data.codes[step]);
    }
    static void update(const StateUpdate& update);
    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);

    static Sampler sampler(const Job& job, const Model& model);
};

}  // namespace shoal::hmm
