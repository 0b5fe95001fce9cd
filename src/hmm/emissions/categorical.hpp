// Each state emits one of M symbols, with the probabilities in its row of `emission`.
#pragma once

#include <cassert>

#include "hmm/emissions/family.hpp"
#include "hmm/row_sampler.hpp"

namespace shoal::hmm {

struct Categorical : WithoutVariances {
    static constexpr std::string_view kind = "categorical";
    static constexpr ObservationKind observations = ObservationKind::symbol;

    static std::vector<ArrayShape> arrays(std::size_t states, std::size_t symbols) {
        return {{"emission", {states, symbols}}};
    }
    static void read(const Job& job, Fields& fields, Model& model);

    // Symbols are never scored step by step. ModelTables builds a row of scores for each, from this.
    static double log_probability(const Model& model, std::size_t state, std::size_t code) {
        return code == missing_code ? 0 : std::log(model.emission[state * model.symbols.size() + code - 1]);
    }
    static void prepare(Cpu& /*cpu*/, const Model& /*model*/, PreparedSequences& /*sequences*/) {}
    static std::size_t parameter_rows(const Model& /*model*/) { return 0; }
    static void write_parameters(const Job& /*job*/, const Model& /*model*/, std::size_t /*state*/,
                                 FunctionRef<void(double)> /*append*/) {}
    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& /*data*/, std::size_t /*step*/, std::size_t /*first*/,
                               double (& /*scores*/)[N]) {
        assert(false);
    }
    static double score_work(const Model& /*model*/) { return 0; }

    // The statistics have one row for each code, missing_code included.
    static std::size_t statistic_rows(const Model& model) { return 1 + model.symbols.size(); }
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        weighted.add_weight(data.codes[step]);
    }
    static void update(const StateUpdate& update);
    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);
    static std::vector<std::size_t> state_order(Cpu& cpu, const Model& model);

    class Sampler {
    public:
        Sampler(const Job& job, const Model& model) : rows_(job, model.emission, model.symbols.size()) {}
        void draw(Random& random, std::size_t state, const SampledStep& step) const {
            step.code = static_cast<std::int32_t>(rows_.draw(random, state) + 1);
        }

    private:
        RowSampler rows_;
    };
};

}  // namespace shoal::hmm
