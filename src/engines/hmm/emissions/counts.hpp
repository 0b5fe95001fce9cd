// The expected counts that the E step of Baum-Welch produces, and the parts from which an M step is built.
#pragma once

#include "engines/hmm/model/model.hpp"
#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {

// A variance that is this small a share of the second moment from which it was computed is only rounding
// error.
inline constexpr double least_scatter_share = 1e-15;

// All four are matrices with one column for each state.
struct Counts {
    // Each dimension has a row of points near the means, or in a mixture one for each component. Moments are
    // taken about these, because a variance computed from raw moments would lose its digits to cancellation.
    Vector<double> centres;
    // Row 0 counts the first steps of sequences. The emission family's sufficient statistics follow.
    Vector<double> sums;
    // Each gap has a row of its posterior probabilities, from which the host works out its statistics.
    Vector<double> gap_weights;
    // Row i counts the transitions out of state i.
    Vector<double> transitions;
};

// What an emission family needs to update one state of a model.
struct StateUpdate {
    const Job& job;
    Model& model;
    std::size_t state;
    const Counts& counts;
    std::span<const double> variance_floors;
    double pseudocount;

    const double& statistic(std::size_t row) const { return counts.sums[(1 + row) * model.states + state]; }
};

// The part of the counts that belongs to one Gaussian. The rows of a state's components follow each other.
struct GaussianCounts {
    // Each component has this many rows of statistics.
    GaussianCounts(const Model& model, const Counts& counts, std::size_t gaussian, std::size_t rows)
        : states(model.states),
          sums(&counts.sums[(1 + gaussian % model.components * rows) * states + gaussian / model.components]),
          centres(&counts.centres[gaussian % model.components * model.dimensions * states +
                                  gaussian / model.components]) {}

    double statistic(std::size_t row) const { return sums[row * states]; }
    double centre(std::size_t dimension) const { return centres[dimension * states]; }

    std::size_t states;
    const double* sums;
    const double* centres;
};

// Makes probabilities[i] proportional to counts[i * stride] + pseudocount. Zeros stay zero, and without any
// counts nothing changes.
inline void update_distribution(std::span<double> probabilities, const double* counts, std::size_t stride,
                                double pseudocount) {
    const auto count = [&](std::size_t i) {
        return probabilities[i] > 0 ? counts[i * stride] + pseudocount : 0;
    };
    double seen = 0;
    double total = 0;
    for (std::size_t i = 0; i < probabilities.size(); ++i) {
        seen += counts[i * stride];
        total += count(i);
    }
    if (seen < negligible_count) return;
    for (std::size_t i = 0; i < probabilities.size(); ++i) probabilities[i] = count(i) / total;
}

}  // namespace shoal::hmm
