// Judges whether a fit is sound. The likelihood grows without bound as a variance shrinks onto a few points
// or onto repeated values, so it cannot tell such a fit from a good one.
#pragma once

#include "core/cpu.hpp"
#include "engines/hmm/model/model.hpp"

namespace shoal::hmm {

struct Collapse {
    // This leaves out a no-data code, which lies far from all sound Gaussians, and a regime of repeated
    // values.
    std::size_t variances = 0;
    // If each collapsed Gaussian holds only one or two steps, and there is a sound one, this has the least
    // sound variance of each dimension. Otherwise it is empty.
    Vector<double> sound_floors;
    // Equal values are a regime if they are common or last, as a light sensor's zeros do at night.
    bool has_regime_of_repeats = false;
    // These states have a variance that has shrunk in any of those ways, or to min_variance.
    std::vector<std::uint32_t> floored_states;
};

struct VarianceFloors {
    std::span<const double> defaults;  // These two have a number for each dimension.
    std::span<const double> min_variances;
    std::span<const double> of_repeats;  // This is CandidateFit::repeat_floors.
};

// `weights` has the expected number of steps for each Gaussian and dimension.
Collapse find_collapse(const Job& job, const Model& model, std::span<const double> weights,
                       const VarianceFloors& floors);

// Returns true if a variance is at the default floor, or as small as rounding lets it be.
bool is_at_floor(const Model& model, std::size_t gaussian, std::size_t dimension, double floor);
// Returns true if a Gaussian has too many steps for them to be equal by chance.
bool has_many_steps(const Model& model, std::span<const double> weights, std::size_t gaussian,
                    std::size_t dimension);

// Returns true if two states emit nearly the same, and do not lead to quite different states. Such a fit has
// not found them.
bool has_twin_states(Cpu& cpu, const Model& model);

}  // namespace shoal::hmm
