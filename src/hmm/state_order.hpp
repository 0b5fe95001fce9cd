// Renumbers the states of a trained model, so that fits from different starts can be compared.
#pragma once

#include "core/cpu.hpp"
#include "hmm/model.hpp"

namespace shoal::hmm {

// Returns the positions of a matrix's rows in lexicographic order. Equal rows keep their order.
std::vector<std::size_t> order_of_rows(std::span<const double> matrix, std::size_t rows);

// Makes state i what state order[i] was. The states must have no names.
void reorder_states(Cpu& cpu, Model& model, std::span<const std::size_t> order);

}  // namespace shoal::hmm
