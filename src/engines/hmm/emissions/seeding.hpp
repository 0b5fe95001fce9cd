// Random choices from which the emission families build their starting parameters.
#pragma once

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/family.hpp"
#include "engines/hmm/model/data_summary.hpp"

namespace shoal::hmm {

// What one random start is drawn from.
struct Seeding {
    Cpu& cpu;
    Random& random;
    Sequences sample;
    const DataSummary& data;
    int attempt;  // This counts the starts from 0.
};

// Multiplies each probability by an exponential draw, and rescales the row. From a uniform row, the result is
// nearly uniform over all distributions.
void perturb_distribution(Random& random, std::span<double> row);

// Returns a matrix that has this row `count` times.
Vector<double> repeated_row(Cpu& cpu, std::span<const double> row, std::size_t count);

// Holds steps of the sample that lie far apart.
struct DrawnCentres {
    Vector<double> centres;  // Each centre is a row.
    Vector<Index> nearest;   // This is the nearest centre to each step of the sample.
};

DrawnCentres draw_centres(const Seeding& seeding, std::size_t count);

// The means and variances of Gaussians, with a row for each.
struct SeededGaussians {
    Vector<double> means;
    Vector<double> variances;
};

SeededGaussians seed_gaussians(const Seeding& seeding, std::size_t count);

// Returns the positions of a matrix's rows in lexicographic order. Equal rows keep their order.
std::vector<std::size_t> order_of_rows(std::span<const double> matrix, std::size_t rows);

// Makes row i of a matrix what row order[i] was.
template <class T>
void reorder_rows(Cpu& cpu, Vector<T>& matrix, std::span<const std::size_t> order) {
    const std::size_t width = matrix.size() / order.size();
    matrix = tabulate<T>(cpu, matrix.size(),
                         [&](std::size_t i) { return matrix[order[i / width] * width + i % width]; });
}

}  // namespace shoal::hmm
