// Each state emits D independent counts, whose means are its row of `rates`. Each is a PoissonColumn.
#pragma once

#include "engines/hmm/emissions/columns/column_families.hpp"

namespace shoal::hmm {

struct Poisson : Marginals, RepeatedColumn<PoissonColumn>, WithoutVariances {
    static void read(const Job& job, Fields& fields, Model& model);
    static std::size_t free_parameters(const Model& model) { return model.rates.size(); }
    static void update(const StateUpdate& update);
    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);
};

}  // namespace shoal::hmm
