// Renumbers the states of a trained model, so that fits from different starts can be compared.
#pragma once

#include "engines/hmm/hmm.hpp"

namespace shoal::hmm {

// Returns the positions of a matrix's rows in lexicographic order. Equal rows keep their order.
std::vector<std::size_t> order_of_rows(std::span<const double> matrix, std::size_t rows);

// Makes row i of a matrix what row order[i] was.
void reorder_rows(Cpu& cpu, Vector<double>& matrix, std::span<const std::size_t> order);

// The moments of all states, as matrices with a row for each state.
struct StateMoments {
    StateMoments(Cpu& cpu, const Model& model);

    std::size_t width;
    Vector<double> means;
    Vector<double> variances;
};

// The states must have no names. A mixture's components are ordered by their means.
void sort_states(Cpu& cpu, Model& model, StateOrder key);

}  // namespace shoal::hmm
