#pragma once

#include "core/cpu.hpp"
#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {

// Describes each dimension of the training data, leaving out missing numbers. A constant dimension is given
// the variance 1.
struct DataSummary {
    // Throws if the numbers are too large or too close together for their squares to fit in a double.
    DataSummary(Cpu& cpu, const Sequences& sequences, std::size_t dimensions);

    Vector<double> lowest;
    Vector<double> highest;
    Vector<double> mean;
    Vector<double> variance;
    Vector<double> zero_share;  // This share of the numbers is exactly 0.
    // A few extreme values do not change the next three, which are taken from a sample of the steps.
    Vector<double> median;
    Vector<double> robust_variance;  // A normal distribution with this variance has the same quartiles.
    Vector<double> spacing;          // This is a small distance between neighbouring distinct values.
    // These are the steps, in order, at which the first few dimensions are lowest and highest.
    Vector<std::size_t> extreme_steps;
};

}  // namespace shoal::hmm
