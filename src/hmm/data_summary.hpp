#pragma once

#include "core/cpu.hpp"
#include "hmm/sequences.hpp"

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
};

}  // namespace shoal::hmm
