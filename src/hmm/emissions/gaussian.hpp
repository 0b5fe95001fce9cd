// What the two Gaussian families share. Both have `means`, and differ in the shape of `covariances`.
#pragma once

#include "hmm/emissions/family.hpp"

namespace shoal::hmm {

struct Gaussian {
    static constexpr std::string_view kind = "gaussian";
    static constexpr ObservationKind observations = ObservationKind::numbers;

    // The shape of the covariances decides the family. In one dimension it is always the diagonal one.
    static void read(const Job& job, Fields& fields, Model& model);

    static Vector<double> moment_centres(const Model& model, const DataSummary& data);
    static Vector<double> variance_floors(const Model& initial, const DataSummary& data);
    static void set_uniform(Cpu& cpu, const DataSummary& data, Model& model);
    static void randomise(const Seeding& seeding, Model& model);
    static std::vector<std::size_t> state_order(Cpu& cpu, const Model& model);
};

}  // namespace shoal::hmm
