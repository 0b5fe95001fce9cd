// Chooses an emission family's code. The rest of the engine reaches a family only through with_family.
#pragma once

#include "engines/hmm/emissions/categorical.hpp"
#include "engines/hmm/emissions/columns/columns.hpp"
#include "engines/hmm/emissions/gaussian/autoregressive.hpp"
#include "engines/hmm/emissions/gaussian/full_gaussian.hpp"
#include "engines/hmm/emissions/gaussian/gaussian.hpp"
#include "engines/hmm/emissions/gaussian/mixture.hpp"
#include "engines/hmm/emissions/poisson.hpp"
#include "engines/hmm/emissions/scores.hpp"

namespace shoal::hmm {

template <EmissionFamily F, class Body>
SHOAL_HD auto call_with(const Body& body) {
    return body(F{});
}

// Returns body(F{}) for the struct F that implements a family.
template <class Body>
SHOAL_HD auto with_family(Family family, const Body& body) {
    switch (family) {
        case Family::categorical:
            return call_with<Categorical>(body);
        case Family::diagonal_gaussian:
            return call_with<DiagonalGaussian>(body);
        case Family::full_gaussian:
            return call_with<FullGaussian>(body);
        case Family::poisson:
            return call_with<Poisson>(body);
        case Family::scores:
            return call_with<GivenScores>(body);
        case Family::diagonal_mixture:
            return call_with<Mixture<DiagonalGaussian>>(body);
        case Family::full_mixture:
            return call_with<Mixture<FullGaussian>>(body);
        case Family::autoregressive:
            return call_with<Autoregressive>(body);
        case Family::columns:
            return call_with<Columns>(body);
    }
    __builtin_unreachable();
}

EmissionSizes emission_sizes(const Model& model);

// The moments of all states, as matrices with a row for each state.
struct StateMoments {
    StateMoments(Cpu& cpu, const Model& model);

    std::size_t width;
    Vector<double> means;
    Vector<double> variances;
};

}  // namespace shoal::hmm
