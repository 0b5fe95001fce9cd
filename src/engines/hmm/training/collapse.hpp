// Finds the variances that have shrunk onto a few points or onto repeated values. The likelihood grows
// without bound as they do, so it cannot tell such a fit from a good one.
#pragma once

#include "engines/hmm/model/model.hpp"

namespace shoal::hmm {

struct Collapse {
    std::size_t variances = 0;
    // If each collapsed Gaussian holds only one or two steps, and there is a sound one, this has the least
    // sound variance of each dimension. Otherwise it is empty.
    Vector<double> sound_floors;
};

// `weights` has the expected number of steps for each Gaussian and dimension, and `floors` has each
// dimension's default floor. A Gaussian that lies far from all sound ones is left out, because it holds a
// no-data code.
Collapse find_collapse(const Job& job, const Model& model, std::span<const double> weights,
                       std::span<const double> floors, double min_variance);

}  // namespace shoal::hmm
