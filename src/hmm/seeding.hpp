// Random choices from which the emission families build their starting parameters.
#pragma once

#include "hmm/data_summary.hpp"
#include "hmm/emissions/family.hpp"

namespace shoal::hmm {

// What one random start is drawn from.
struct Seeding {
    Cpu& cpu;
    Random& random;
    Sequences sample;
    const DataSummary& data;
    int attempt;  // counts the starts from 0
};

// Multiplies each probability by an exponential draw, and rescales the row. From a uniform row, the result is
// nearly uniform over all distributions.
void perturb_distribution(Random& random, std::span<double> row);

// Returns a matrix in which each state's row is the mean of the data.
Vector<double> repeated_mean(Cpu& cpu, const DataSummary& data, std::size_t states);

// Moves each row of such a matrix to a step of the sample, choosing steps that lie far apart.
void seed_centres(const Seeding& seeding, std::span<double> centres);

}  // namespace shoal::hmm
